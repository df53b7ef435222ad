import { button, expect, link, test } from "../support/fixtures";

test("the overview counts the nodes that are current, and leads to those that are not", async ({
  page,
  demo,
}, info) => {
  const sync = (node: string) => demo.pinion(`sync production ${info.outputPath(node)} --node ${node}`);
  sync("web1");
  demo.pinion("undo -e production");
  sync("web2");
  await page.goto(`${demo.ready.url}/projects/default`);
  await link(page, "1 of 2 nodes current").click();
  await link(page, "1 behind").click();
  await expect(page.getByRole("rowheader")).toHaveText(["web1"]);
  await button(page, "Forget web1").click();
  await expect(page.getByRole("heading", { name: "1 of 1 node current" })).toBeVisible();
  await link(page, "Delivery").click();
  await expect(page.getByText(`${demo.ready.url}/helm/default/production`)).toBeVisible();
});
