import { button, expect, link, test } from "../support/fixtures";

test("the page after a promotion offers Undo, which keeps what has moved since", async ({ page, demo }) => {
  await link(page, "Promote web to production").click();
  await button(page, "Apply 3 changes to production").click();
  await expect(page.getByRole("status")).toBeVisible();
  demo.write("tls/metadata.rb", "name 'tls'");
  demo.pinion("push -e production tls");

  await link(page, /^Undo/).click();
  await expect(page.getByText("the pin of tls, last changed in revision 6")).toBeVisible();
  await button(page, "Undo 2 changes in production").click();
  await expect(page.getByRole("status")).toHaveText("Undid revision 5 of production.");
  expect(demo.pinion("resolve web@production")).toBe(demo.pinion("resolve web@2.3.1"));
  expect(demo.pinion("resolve tls@production")).toBe(demo.pinion("resolve tls@latest"));
});

test("an environment is seen as it was at a time, and restored to that", async ({ page, demo }) => {
  await link(page, "production").click();
  await link(page, "History").click();
  await page.getByLabel("Revision or time").fill(new Date(Date.now() - 10 * 86_400_000).toISOString());
  await button(page, "Show it as it was").click();
  await expect(page.getByText("This is production as it was at revision 2.")).toBeVisible();

  await link(page, "Restore this").click();
  await button(page, "Apply 2 changes to production").click();
  await expect(page.getByRole("status")).toHaveText("Restored production to revision 2.");
  expect(demo.pinion("compare production@2 production")).toContain("0 differences");
});
