import { resolve } from "node:path";
import { expect, islands, link, test } from "../support/fixtures";

const image = (name: string) => ({ path: resolve(import.meta.dirname, `../../docs/images/${name}.png`) });

test("the README's pictures", async ({ page, demo: _ }) => {
  await page.setViewportSize({ width: 1400, height: 700 });
  await islands(page);
  await page.screenshot(image("overview"));

  await link(page, "Promote all 5 to production").click();
  await page.setViewportSize({ width: 1400, height: 870 });
  await expect(page.locator(".diff")).toBeVisible();
  await page.mouse.move(0, 0);
  await page.screenshot(image("review"));
});
