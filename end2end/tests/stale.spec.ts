import { button, expect, link, test } from "../support/fixtures";

test("a stale review is refused, says who moved what, and keeps the reason", async ({ page, demo }) => {
  await link(page, "Promote web to production").click();
  await page.getByLabel("Reason").fill("For the launch");
  // Without scripts nothing can warn beforehand, which is the case under test.
  await page.route("**/review?*", (route) => (route.request().method() === "POST" ? route.abort() : route.fallback()));
  demo.pinion("promote tls --from staging --to production");
  await button(page, "Apply 3 changes to production").click();

  await expect(page.getByRole("alert")).toContainText("release changed the pin of tls in production");
  await expect(page.getByLabel("Reason")).toHaveValue("For the launch");
  await expect(button(page, "Apply 2 changes to production")).toBeEnabled();
  expect(demo.lagging()).toContain("web");
});
