import { button, editLive, expect, link, test } from "../support/fixtures";

test("the matrix says in words what differs, and filters", async ({ page, demo: _, javaScriptEnabled }) => {
  await expect(page.getByRole("row", { name: /Select web/ })).toContainText(/1 behind.*2 behind/);
  await expect(page.getByRole("row", { name: /Select metrics/ })).toContainText(/same.*Not pinned/);

  await editLive(page, javaScriptEnabled, () => page.getByLabel("Differences only").check());
  await expect(page.getByRole("rowheader")).toHaveCount(5);
  await editLive(page, javaScriptEnabled, async () => void (await page.getByLabel("Kind").selectOption("folder")));
  await expect(page.getByRole("rowheader")).toHaveText([/firewall/]);
  await page.reload();
  await expect(page.getByRole("rowheader")).toHaveText([/firewall/]);
});

test("an artifact lists its versions, newest first, with where each is", async ({ page, demo: _ }) => {
  await link(page, "web").click();
  await expect(page.locator("tbody tr")).toHaveText([
    /2\.4\.0dev.*Serve HTTP\/3 on the edge.*on main.*ci.*12 min ago/,
    /2\.4\.0staging.*Cache static files/,
    /Export request timings/,
    /2\.3\.1production.*Add the health endpoint/,
    /Serve static files/,
  ]);
});

test("an environment is created, edited and archived", async ({ page, demo }) => {
  await link(page, "Environments").click();
  await page.getByLabel("Name").fill("qa");
  await page.getByLabel(/^Upstream/).selectOption("dev");
  await button(page, "Create environment").click();
  await link(page, "qa").click();
  await link(page, "Attributes and settings").click();

  await page.getByRole("textbox", { name: /^Attributes/ }).fill('{"port": 80,}');
  await button(page, "Save attributes").click();
  await expect(page.getByRole("alert")).toContainText("line 1");
  await expect(page.getByRole("textbox", { name: /^Attributes/ })).toHaveValue('{"port": 80,}');
  await page.getByRole("textbox", { name: /^Attributes/ }).fill('{"port": 80}');
  await button(page, "Save attributes").click();
  await expect(page.getByText("port: unset → 80")).toBeVisible();

  const settings = `${demo.ready.url}/projects/default/environments/qa/settings`;
  await page.goto(settings);
  await page.getByLabel(/^Open/).check();
  await button(page, "Save settings").click();
  await expect(page.getByRole("status")).toContainText("open: no → yes");
  await page.goto(settings);
  await button(page, "Archive qa").click();
  await link(page, "Overview").click();
  await expect(page.getByRole("columnheader")).toHaveText([/Artifact/, /dev/, /staging/, /production/]);
});

test("a wrong address gets a page that says so", async ({ page, demo }) => {
  const answer = await page.goto(`${demo.ready.url}/projects/default/artifacts/WEB`);
  expect(answer?.status()).toBe(404);
  await expect(page.getByText("Did you mean web?")).toBeVisible();
});
