import { gzipSync } from "node:zlib";
import AxeBuilder from "@axe-core/playwright";
import type { Page } from "@playwright/test";
import { button, expect, islands, link, test } from "../support/fixtures";

const inProject = [
  "",
  "/review?to=production&mode=all",
  "/review?to=production&artifact=web&mode=single",
  "/review?to=production&undo=3",
  "/review?to=dev&mode=all",
  "/artifacts",
  "/artifacts/web",
  "/artifacts/web/versions/staging",
  "/artifacts/web/versions/staging/files/recipes/default.rb",
  "/artifacts/missing",
  "/diff?from=web@production&to=web@dev",
  "/comparison",
  "/search?q=web",
  "/search?q=web@nowhere",
  "/environments/production",
  "/environments",
  "/environments/production?at=1",
  "/environments/production/revisions",
  "/environments/production/revisions/3",
  "/environments/production/graph",
  "/environments/production/nodes",
  "/environments/production/delivery",
  "/environments/production/settings",
  "/audit",
  "/audit/9",
];
const inGatedProject = [
  "",
  "/review?to=production&mode=all",
  "/approvals",
  "/requests",
  "/requests/4",
  "/exceptions",
  "/blocks",
  "/webhooks",
  "/environments/production/gates",
  "/environments/production/trends",
  "/environments/production/nodes",
  "/environments/production/revisions/3",
  "/environments/production/revisions/4",
];
const pages = [
  ...inGatedProject.map((path) => `/projects/payments${path}`),
  ...inProject.map((path) => `/projects/default${path}`),
  ...[
    "/projects/empty",
    "/audit",
    "/settings",
    "/settings/tokens",
    "/settings/people",
    "/settings/projects",
    "/settings/kinds",
    "/settings/chef-keys",
    "/settings/kinds/helm-chart",
    "/sign-in",
  ],
];

for (const colorScheme of ["light", "dark"] as const) {
  test(`no page has a serious axe finding in the ${colorScheme} theme @scripts`, async ({ page, demo }) => {
    test.slow();
    demo.pinion("project create empty");
    await page.emulateMedia({ colorScheme });
    const findings: string[] = [];
    for (const path of pages) {
      await page.goto(demo.ready.url + path);
      const { violations } = await new AxeBuilder({ page }).analyze();
      const serious = violations.filter((it) => it.impact === "serious" || it.impact === "critical");
      findings.push(...serious.map((it) => `${path}: ${it.id} at ${it.nodes[0]?.target}`));
    }
    expect(findings).toEqual([]);
  });
}

test("on a phone no page spills sideways, and a promotion can be reviewed @scripts", async ({ page, demo }) => {
  demo.pinion("project create empty");
  await page.setViewportSize({ width: 375, height: 720 });
  for (const path of pages) {
    await page.goto(demo.ready.url + path);
    expect.soft(await page.evaluate(() => document.documentElement.scrollWidth), path).toBe(375);
  }
  await page.goto(`${demo.ready.url}/projects/default`);
  await link(page, "Promote web to production").click();
  await expect(page.getByText("expires 24h")).toBeVisible();
  await button(page, "Apply 3 changes to production").click();
  await expect(page.getByRole("status")).toBeVisible();
});

async function tabTo(page: Page, name: string): Promise<void> {
  const focused = () => page.evaluate(() => document.activeElement?.ariaLabel ?? document.activeElement?.textContent);
  for (let presses = 0; presses < 150 && (await focused()) !== name; presses++) await page.keyboard.press("Tab");
  expect(await focused()).toBe(name);
}

test("a promotion needs only the keyboard @scripts", async ({ page, demo: _ }) => {
  await tabTo(page, "Promote web to production");
  await page.keyboard.press("Enter");
  await page.waitForURL(/review/);
  await islands(page);
  await tabTo(page, "Include tls");
  await page.keyboard.press("Space");
  await expect(button(page, "Apply 2 changes to production")).toBeVisible();
  await tabTo(page, "Apply 2 changes to production");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("status")).toBeVisible();
});

test("the islands are at most 250 kB compressed, and cached by their hash @scripts", async ({ page, demo }) => {
  const links = await page.locator("link[rel$=preload]").all();
  let bytes = 0;
  for (const path of await Promise.all(links.map((it) => it.getAttribute("href")))) {
    const answer = await page.request.get(demo.ready.url + path);
    expect(`${path} ${answer.headers()["cache-control"]}`).toMatch(/^\/assets\/[0-9a-f]{16}\/.* immutable$/);
    bytes += gzipSync(await answer.body(), { level: 1 }).length;
  }
  expect(links).toHaveLength(2);
  expect(bytes).toBeLessThanOrEqual(250_000);
});
