import { readFileSync } from "node:fs";
import { button, expect, islands, link, test } from "../support/fixtures";

test("a line's diff comes on demand, with its commits and words", async ({ page, demo: _, javaScriptEnabled }) => {
  await link(page, "Promote all 5 to production").click();
  await expect(page.getByText("expires 24h")).toHaveCount(0);
  if (javaScriptEnabled) await islands(page);
  await page.getByLabel("Diff of web").click();
  if (!javaScriptEnabled) await link(page, "Open the diff of web").click();

  const diff = page.locator(".diff", { hasText: "site.conf.erb" });
  await expect(diff.locator(".commits li")).toHaveText([/Cache static files/, /Export request timings/]);
  await expect(diff.locator(".added", { hasText: "expires" }).locator("mark")).toHaveText("24h");
});

test("any two versions are compared", async ({ page, demo: _ }) => {
  await link(page, "web").click();
  await page.getByText("Compare two").click();
  await page.getByRole("combobox", { name: "Old" }).selectOption({ index: 4 });
  await button(page, "Show the diff").click();
  await expect(page.locator(".commits li")).toHaveCount(4);
  await link(page, "Swap sides").click();
  await expect(page.getByText("Only in the old version")).toBeVisible();
});

test("a version shows its past and its source, and downloads", async ({ page, demo }) => {
  await page.goto(`${demo.ready.url}/projects/default/artifacts/web/versions/staging`);
  await expect(page.getByRole("row", { name: /^dev/ })).toContainText(/revision 14.*revision 15/);
  await expect(page.getByRole("row", { name: /^staging/ })).toContainText("still pinned");

  const [download] = await Promise.all([page.waitForEvent("download"), link(page, "Download").click()]);
  expect(readFileSync(await download.path(), "utf8")).toContain("expires 24h");
  await link(page, "recipes/default.rb").click();
  await expect(page.locator(".s-string").first()).toHaveText("'nginx'");
});

test("environments are compared, also across time", async ({ page, demo: _ }) => {
  await link(page, "production").click();
  await link(page, "Compare").click();
  await expect(page.getByRole("heading", { name: "6 differences" })).toBeVisible();

  await page.getByLabel("From: revision or time").fill("2");
  await page.getByRole("combobox", { name: "To" }).selectOption("production");
  await button(page, "Compare").click();
  await expect(page.locator(".line .name")).toHaveText(["database", "web"]);
});

test("the graph draws a cycle as one box, and narrows to one artifact", async ({ page, demo }) => {
  demo.write("a/pinion.toml", "dependencies = ['b', 'tls']");
  demo.write("b/pinion.toml", "dependencies = ['a']");
  demo.pinion("push -e staging a b");
  await link(page, "staging").click();
  await link(page, "Dependencies").click();
  await expect(page.locator(".cycle text")).toHaveText(["Cycle of 2", "a", "b"]);
  await page.locator("svg a", { hasText: /^a$/ }).click();
  await expect(page.locator("svg a")).toHaveCount(4);
});

test("search works from the keyboard @scripts", async ({ page, demo }) => {
  await islands(page);
  await page.keyboard.press("/");
  await page.keyboard.type("static");
  await page.keyboard.press("Enter");
  await expect(link(page, /^web@/).first()).toBeFocused();
  await islands(page);
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await expect(page.getByText(demo.pinion("resolve web@2.3.0"))).toBeVisible();
});

test.describe(() => {
  test.use({ permissions: ["clipboard-read", "clipboard-write"], timezoneId: "Australia/Brisbane", locale: "en-AU" });

  test("one click copies a digest, and a time shows its local form @scripts", async ({ page, demo }) => {
    await islands(page);
    const row = page.getByRole("row", { name: /Select web/ });
    await row.getByLabel("Copy the digest").first().click();
    await expect(page.getByText("Copied the digest")).toBeVisible();
    expect(await page.evaluate(() => navigator.clipboard.readText())).toBe(demo.pinion("resolve web@dev"));

    await row.locator("time").first().hover();
    await expect(row.locator("time").first()).toHaveAttribute("title", /AEST/);
  });
});
