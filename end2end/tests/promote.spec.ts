import { button, editLive, expect, islands, link, test } from "../support/fixtures";

test("one artifact goes with its dependencies in two clicks", async ({ page, demo }) => {
  await link(page, "Promote web to production").click();
  await expect(page.getByText("web needs metrics ~> 0.1")).toBeVisible();
  await button(page, "Apply 3 changes to production").click();

  await expect(page.getByRole("status")).toHaveText("Promoted web, metrics and tls from staging to production.");
  expect(demo.lagging()).toEqual(["database", "firewall"]);
  await link(page, "Audit").click();
  await expect(page.getByRole("row").nth(1)).toContainText(/Promoted web, metrics and tls.*release/);
});

test("a whole environment goes in two clicks", async ({ page, demo }) => {
  await link(page, "Promote all 1 to staging").click();
  await button(page, "Apply 1 change to staging").click();
  await expect(page.getByRole("status")).toBeVisible();
  const state = (name: string) => JSON.parse(demo.pinion(`env show ${name} --json`)).state;
  expect(state("staging")).toBe(state("dev"));
});

test("alone it is refused, with what is missing and the way out", async ({ page, demo }) => {
  await link(page, "Promote web to production").click();
  await link(page, "Only web").click();
  await expect(page.getByText("web needs metrics ~> 0.1, which is not pinned in production.")).toBeVisible();
  await expect(button(page, /^Refused/)).toBeDisabled();

  await link(page, "Add metrics to the plan").click();
  await page.getByLabel("Reason").fill("For the dashboards");
  await button(page, "Apply 2 changes to production").click();
  await expect(page.getByText("For the dashboards")).toBeVisible();
  expect(demo.lagging()).toEqual(["database", "firewall", "tls"]);
});

test("an unticked line stays behind, and the verdict follows the ticks", async ({ page, demo, javaScriptEnabled }) => {
  await link(page, "Promote web to production").click();
  await page.getByLabel("Reason").fill("Not TLS yet");
  await editLive(page, javaScriptEnabled, () => page.getByLabel("Include metrics").uncheck());
  await expect(page.getByText("Tick metrics again.")).toBeVisible();

  await editLive(page, javaScriptEnabled, async () => {
    await page.getByLabel("Include metrics").check();
    await page.getByLabel("Include tls").uncheck();
  });
  await expect(page.getByText("pinion promote web --with-deps --except tls --from staging")).toBeVisible();
  await button(page, "Apply 2 changes to production").click();
  await expect(page.getByText("Not TLS yet")).toBeVisible();
  expect(demo.lagging()).toContain("tls");
});

test("what was reviewed lands, though the source has moved on", async ({ page, demo }) => {
  const reviewed = demo.pinion("resolve web@staging");
  await link(page, "Promote web to production").click();
  demo.pinion("promote web --from dev --to staging");
  await button(page, "Apply 3 changes to production").click();
  await expect(page.getByRole("status")).toBeVisible();
  expect(demo.pinion("resolve web@production")).toBe(reviewed);
});

test("several ticked artifacts are one promotion", async ({ page, demo }) => {
  await page.getByLabel("Select firewall").check();
  await page.getByLabel("Select tls").check();
  await button(page, "Promote to production").click();
  await button(page, "Apply 2 changes to production").click();
  await expect(page.getByRole("status")).toBeVisible();
  expect(demo.lagging()).toEqual(["database", "metrics", "web"]);
});

test("a selection outlives the filter that hides it @scripts", async ({ page, demo: _ }) => {
  await islands(page);
  await page.getByLabel("Select firewall").check();
  await page.getByRole("searchbox", { name: /^Filter/ }).fill("tl");
  await expect(page.getByRole("rowheader")).toHaveCount(1);
  await page.getByLabel("Select all").check();
  await expect(page.getByText("2 selected")).toBeVisible();
  await button(page, "Promote to production").click();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText(/Promote firewall and tls/);
});

test("an older version is pinned, and an artifact unpinned, through the same review", async ({ page, demo }) => {
  await link(page, "firewall").click();
  const older = page.getByRole("row", { name: /Close everything/ });
  await older.getByText("Pin in").click();
  await older.getByRole("link", { name: "staging" }).click();
  await button(page, "Pin 1 artifact in staging").click();
  await expect(page.getByRole("status")).toBeVisible();
  expect(demo.pinion("resolve firewall@staging")).toBe(demo.pinion("resolve firewall@1.1.0"));

  await link(page, "staging").click();
  await link(page, "Unpin mail").click();
  await button(page, "Unpin 1 artifact in staging").click();
  await expect(page.getByRole("status")).toHaveText("Unpinned mail in staging.");
});
