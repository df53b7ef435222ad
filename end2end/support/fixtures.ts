import { test as base, expect, type Page } from "@playwright/test";
import { Server } from "./server";

export { expect };

export const test = base.extend<{ demo: Server; fresh: Server }>({
  /** Any script error, or anything that the content security policy blocks, fails the test. */
  page: async ({ page }, use) => {
    const faults: string[] = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (message) => {
      if (message.type() === "error" && !message.text().startsWith("Failed to load resource")) {
        faults.push(message.text());
      }
    });
    await use(page);
    expect(faults).toEqual([]);
  },

  /** The demo, with the page signed in and at the overview. */
  demo: async ({ page }, use) => {
    const server = await Server.start(["--demo", "--allow-webhook-host", "127.0.0.1"]);
    await page.goto(server.ready.link);
    await use(server);
    await server.stop();
  },

  /** A first start, with the page at the link that it printed. */
  fresh: async ({ page }, use) => {
    const server = await Server.start();
    await page.goto(server.ready.link);
    await use(server);
    await server.stop();
  },
});

export const link = (page: Page, name: string | RegExp) => page.getByRole("link", { name, exact: true });
export const button = (page: Page, name: string | RegExp) => page.getByRole("button", { name, exact: true });

/** Signs the page in as one of the demo's people. */
export async function become(page: Page, demo: Server, name: string): Promise<void> {
  await page.goto(demo.pinion(`user invite ${name}`));
  await page.getByLabel("New password").fill("correct horse battery");
  await button(page, "Save and sign in").click();
  await expect(page.getByLabel(`Signed in as ${name}`)).toBeVisible();
}

/** Waits until the islands run. Their buttons then hide, for good and not only while they load. */
export async function islands(page: Page): Promise<void> {
  await expect(page.locator("[data-fallback]").first()).toHaveAttribute("hidden");
}

/** Edits a form that is live with scripts, and has a button without. */
export async function editLive(page: Page, hasScripts: boolean, edit: () => Promise<void>): Promise<void> {
  if (hasScripts) await islands(page);
  await edit();
  if (!hasScripts) await page.locator("[data-fallback]").click();
}
