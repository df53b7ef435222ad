import { button, editLive, expect, link, test } from "../support/fixtures";

test("a line that would lose a hotfix starts unticked", async ({ page, demo, javaScriptEnabled }) => {
  await expect(page.getByRole("row", { name: /Select database/ })).toContainText("hotfix");
  await link(page, "Promote all 5 to production").click();
  await expect(page.getByLabel("Include database")).not.toBeChecked();
  await expect(page.locator(".loss")).toContainText(/Would lose a hotfix.*Stop runaway queries/);
  await button(page, "Apply 4 changes to production").click();
  await expect(page.getByRole("status")).toBeVisible();
  expect(demo.lagging()).toEqual(["database"]);

  await link(page, "Overview").click();
  await link(page, "Promote all 1 to production").click();
  await editLive(page, javaScriptEnabled, () => page.getByLabel("Include database").check());
  await expect(page.getByText("--acknowledge database")).toBeVisible();
  await button(page, "Apply 1 change to production").click();
  await expect(page.getByRole("status")).toBeVisible();
  expect(demo.lagging()).toEqual([]);
});

test("a pair that never ran together is named, and the set that did is offered", async ({ page, demo }) => {
  demo.pinion("promote metrics --from staging --to production");
  await link(page, "Promote web to production").click();
  await link(page, "Only web").click();
  await expect(page.getByText(/^web \w+ has never run with tls \w+\. It ran with/)).toBeVisible();
  await link(page, "Promote the set that ran together").click();
  await expect(page.getByText("Each version has run with")).toBeVisible();
  await expect(page.getByLabel("Include tls")).toBeChecked();
});

test("one click adds the dependants that would break", async ({ page, demo }) => {
  demo.pinion("promote web --with-deps --from staging --to production");
  demo.write("metrics/metadata.rb", "name 'metrics'\nversion '1.0.0'");
  demo.write("web/metadata.rb", "name 'web'\ndepends 'metrics', '~> 1.0'");
  demo.pinion("push -e staging metrics web");
  await page.reload();
  await link(page, "Promote metrics to production").click();
  await expect(page.getByText("web needs metrics ~> 0.1, which is at 1.0.0 in production.")).toBeVisible();
  await link(page, "Add all that must move too").click();
  await button(page, "Apply 2 changes to production").click();
  await expect(page.getByRole("status")).toHaveText("Promoted metrics and web from staging to production.");
});
