import { button, expect, islands, link, test } from "../support/fixtures";

test("a stale review is refused, says who moved what, and keeps the reason", async ({ page, demo }) => {
  // With no word of changes nothing warns beforehand, which is the case under test.
  await page.route("**/events?*", (route) => route.abort());
  await link(page, "Promote web to production").click();
  await page.getByLabel("Reason").fill("For the launch");
  demo.pinion("promote tls --from staging --to production");
  await button(page, "Apply 3 changes to production").click();

  await expect(page.getByRole("alert")).toContainText("release changed the pin of tls in production");
  await expect(page.getByLabel("Reason")).toHaveValue("For the launch");
  await expect(button(page, "Apply 2 changes to production")).toBeEnabled();
  expect(demo.lagging()).toContain("web");
});

test("an open review says when it has gone stale @scripts", async ({ page, demo }) => {
  await link(page, "Promote web to production").click();
  await islands(page);
  await page.getByLabel("Reason").fill("For the launch");
  demo.pinion("promote tls --from staging --to production");
  await expect(page.getByRole("complementary")).toContainText(/Stale.*release changed the pin of tls/);
  await expect(page.getByLabel("Reason")).toHaveValue("For the launch");
  await link(page, "Review a new plan").click();
  await expect(button(page, "Apply 2 changes to production")).toBeEnabled();
});

test("the matrix follows changes, and keeps selection, text and focus @scripts", async ({ page, demo }) => {
  await islands(page);
  await page.getByRole("searchbox", { name: /^Filter/ }).fill("l");
  await expect(page.getByRole("rowheader")).toHaveCount(3);
  await page.getByLabel("Select firewall").check();
  demo.pinion("promote tls --from staging --to production");

  await expect(link(page, "Promote tls to production")).toHaveCount(0);
  await expect(page.getByRole("rowheader")).toHaveCount(3);
  await expect(page.getByLabel("Select firewall")).toBeChecked();
  await expect(page.getByLabel("Select firewall")).toBeFocused();
  await expect(page.getByRole("searchbox", { name: /^Filter/ })).toHaveValue("l");
});
