import { button, expect, link, test } from "../support/fixtures";

const password = "correct horse battery";

test("the first admin is made in the browser, and is shown the commands that fill it", async ({
  page,
  fresh,
  javaScriptEnabled,
}) => {
  await page.getByLabel("Name").fill("ops");
  await page.getByLabel("New password").fill(password);
  await button(page, "Save and sign in").click();
  await expect(page.getByText(`pinion login ${fresh.ready.url}`)).toBeVisible();
  const commands = (await page.locator("pre").allInnerTexts()).flatMap((text) => text.split("\n")).slice(1);

  await link(page, "token").click();
  await button(page, "Create token").click();
  const token = await page.getByTestId("secret").innerText();
  fresh.write("cookbooks/web/metadata.rb", "name 'web'\n");
  await link(page, "Overview").click();
  for (const command of commands) fresh.pinion(command.replace("pinion ", "").replace("*", "web"), token);
  if (!javaScriptEnabled) await page.reload();
  await expect(link(page, "Promote web to production")).toBeVisible();

  await link(page, "Settings").click();
  await link(page, "Tokens").click();
  await button(page, /^Revoke token/).click();
  await expect(page.getByRole("status")).toBeVisible();
  expect(() => fresh.pinion("whoami", token)).toThrow(/revoked/);
});

test("an invited viewer is offered nothing to change, until granted more", async ({ page, demo }) => {
  await link(page, "Settings").click();
  await link(page, "People").click();
  await page.getByRole("form", { name: "Add an account" }).getByLabel("Name").fill("guest");
  await button(page, "Add account").click();
  await page.goto(await page.getByTestId("secret").innerText());
  await page.getByLabel("New password").fill(password);
  await button(page, "Save and sign in").click();

  await expect(link(page, "web")).toBeVisible();
  await expect(page.getByText("Promote")).toHaveCount(0);
  await expect(link(page, "Audit")).toHaveCount(0);
  demo.pinion("user grant guest --role manager -e staging");
  await page.reload();
  await expect(link(page, /^Promote web/)).toHaveAccessibleName("Promote web to staging");

  await page.getByLabel("Signed in as guest").click();
  await button(page, "Sign out").click();
  await page.goto(`${demo.ready.url}/projects/default/artifacts/web`);
  await page.getByLabel("Name").fill("guest");
  await page.getByLabel("Password").fill("a wrong guess");
  await button(page, "Sign in").click();
  await expect(page.getByRole("alert")).toContainText("The name or the password is wrong.");
  await page.getByLabel("Password").fill(password);
  await button(page, "Sign in").click();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("web");
});
