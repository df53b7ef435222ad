import type { Page } from "@playwright/test";
import { test as base, button, expect, link } from "../support/fixtures";
import { CLIENT, listen, provide } from "../support/provider";
import { Server } from "../support/server";

const test = base.extend<{ groups: Record<string, string[]>; server: Server }>({
  groups: ({ page: _ }, use) => use({ lead: ["ops", "unmapped"], release: ["ops"] }),
  server: async ({ groups }, use) => {
    const [provider, issuer] = await listen();
    const server = await Server.start(["--demo"], {
      PINION_OIDC_ISSUER: issuer,
      PINION_OIDC_CLIENT_ID: CLIENT.id,
      PINION_OIDC_CLIENT_SECRET: CLIENT.secret,
      PINION_OIDC_GROUPS: "ops=manager:payments/production;everyone=viewer",
    });
    provide(provider, issuer, server.ready.url, groups);
    await use(server);
    await server.stop();
    provider.close();
  },
});

async function atProvider(page: Page, name: string): Promise<void> {
  await page.getByLabel("Name at the provider").fill(name);
  await button(page, "Go on").click();
}

async function signIn(page: Page, server: Server, name: string): Promise<void> {
  await page.context().clearCookies();
  await page.goto(`${server.ready.url}/settings`);
  await link(page, "Sign in with single sign-on").click();
  await atProvider(page, name);
}

test("groups give roles and take them away, and disabling shuts a person out at once", async ({
  page,
  server,
  groups,
}) => {
  await signIn(page, server, "lead");
  await expect(page).toHaveURL(/\/settings$/);
  await expect(page.getByRole("row", { name: /^manager environment production of payments/ })).toBeVisible();

  server.pinion("user grant lead --role auditor");
  groups.lead = ["everyone"];
  await signIn(page, server, "lead");
  await expect(page.getByRole("rowheader")).toHaveText(["auditor", "viewer"]);
  await link(page, "Tokens").click();
  await button(page, "Create token").click();
  const token = await page.getByTestId("secret").innerText();
  expect(server.pinion("whoami", token)).toContain("lead");

  server.pinion("user disable lead");
  expect(() => server.pinion("whoami", token)).toThrow(/revoked/);
  await link(page, "Done").click();
  await expect(page).toHaveURL(/sign-in/);
  await signIn(page, server, "lead");
  await expect(page.getByRole("alert")).toContainText("lead is disabled");
});

test("a name at the provider takes over no account, but its owner can link it", async ({ page, server }) => {
  await signIn(page, server, "release");
  await expect(page.getByRole("alert")).toContainText("already an account named release");
  await signIn(page, server, "stranger");
  await expect(page.getByRole("alert")).toContainText("in no group that has a role here");

  await page.context().clearCookies();
  await page.goto(server.ready.link);
  await page.goto(`${server.ready.url}/sign-in/provider?link=true`);
  await expect(page.getByRole("alert")).toContainText("only from its own settings");
  await link(page, "Link this account").click();
  await atProvider(page, "release");
  await expect(page.getByRole("status")).toHaveText("Your account is linked.");
  await signIn(page, server, "release");
  await expect(page.getByRole("rowheader")).toHaveText(["admin", "manager"]);
});

test("an answer for another sign-in is refused", async ({ page, server }) => {
  await page.goto(`${server.ready.url}/sign-in/provider`);
  await page.goto(`${server.ready.url}/sign-in/return?code=any&state=another`);
  await expect(page.getByRole("alert")).toContainText("began in another browser");
});
