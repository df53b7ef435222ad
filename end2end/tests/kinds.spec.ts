import { button, expect, link, test } from "../support/fixtures";

test("an admin adds a kind, mends a fault in its file, and removes it", async ({ page, demo }) => {
  await page.goto(`${demo.ready.url}/settings/kinds`);
  const file = page.getByLabel("The kind's file");
  await file.fill("name: memo\nrecognise: [MEMO.md]");
  await button(page, "Add kind").click();
  await expect(page.getByRole("alert")).toContainText("recognize");
  await file.fill((await file.inputValue()).replace("recognise", "recognize"));
  await button(page, "Add kind").click();
  await link(page, "memo").click();
  await expect(file).toHaveValue("name: memo\nrecognize: [MEMO.md]");
  await link(page, "Kinds").click();
  await button(page, "Remove memo").click();
  await expect(link(page, "memo")).toHaveCount(0);
});

test("the search takes a reference, and says why one means nothing", async ({ page, demo }) => {
  const digest = demo.pinion("resolve web@production~1").trim();
  await page.goto(`${demo.ready.url}/projects/default/search?q=web@production~1`);
  await link(page, `web@${digest.slice(3, 15)}`).click();
  await expect(page.locator("#facts")).toContainText(digest);
  await page.goto(`${demo.ready.url}/projects/default/search?q=web@9.9`);
  await expect(page.getByText("No version fits web@9.9")).toBeVisible();
});
