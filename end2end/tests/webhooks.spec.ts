import { text } from "node:stream/consumers";
import { Webhook } from "standardwebhooks";
import { button, expect, link, test } from "../support/fixtures";
import { listen } from "../support/provider";

test("what a webhook sends passes the check of Standard Webhooks' own library", async ({ page, demo }) => {
  const received: [string, Record<string, string>][] = [];
  const [receiver, url] = await listen(async (request, response) => {
    received.push([await text(request), request.headers as Record<string, string>]);
    response.end();
  });
  await link(page, "Settings").click();
  await link(page, "Webhooks").click();
  await page.getByLabel("Name", { exact: true }).fill("deploys");
  await page.getByLabel(/^URL/).fill(url);
  await page.getByLabel(/^Actions/).fill("promot");
  await button(page, "Add webhook").click();
  await expect(page.getByRole("alert")).toContainText("No event has the action promot");
  await page.getByLabel(/^Actions/).fill("promote");
  await button(page, "Add webhook").click();
  const webhook = new Webhook(await page.getByTestId("secret").innerText());

  demo.pinion("promote web --with-deps --from staging --to production -m Café");
  await expect.poll(() => received.length).toBe(2);
  const [, promoted] = received.map(([body, headers]) => webhook.verify(body, headers) as { data: { url: string } });
  expect(promoted).toMatchObject({ type: "promote", data: { reason: "Café", artifacts: ["metrics", "tls", "web"] } });

  await link(page, "Done").click();
  await link(page, "deploys").click();
  await button(page, /^Send again/)
    .first()
    .click();
  await expect.poll(() => received[2]?.[1]["webhook-id"]).toBe(received[1]?.[1]["webhook-id"]);
  await page.goto(promoted?.data.url ?? "");
  await expect(page.getByRole("main")).toContainText("Café");
  receiver.close();
});
