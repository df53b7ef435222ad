import type { Page } from "@playwright/test";
import { become, button, editLive, expect, link, test } from "../support/fixtures";

const gate = (page: Page, name: string | RegExp) => page.getByRole("listitem").filter({ hasText: name });
const menu = (page: Page, name: string) => page.locator("summary").getByText(name, { exact: true });

test("a requester asks, an approver approves, and an auditor proves it", async ({ page, demo }) => {
  await page.goto(`${demo.ready.url}/projects/default/environments/production/gates`);
  const form = page.getByRole("form", { name: "Gates" });
  await form.getByLabel(/^Approvals/).fill("1");
  await form.getByLabel(/^Checks/).fill("smoke@staging=ci");
  await form.getByLabel(/^Ticket pattern/).fill("OPS-\\d+");
  await form.getByLabel(/^Ticket link/).fill("https://tracker.example/{}");
  await form.getByLabel(/^Soak/).fill("two hours");
  await button(page, "Save gates").click();
  await expect(page.getByRole("alert")).toContainText("not a length of time");
  await form.getByLabel(/^Soak/).fill("2h");
  await button(page, "Save gates").click();
  await expect(page.getByRole("status")).toContainText("approvals: 0 → 1");
  demo.pinion(
    "report smoke passed web tls metrics -e staging --url https://ci.example/7",
    demo.pinion("token create --service ci"),
  );

  await link(page, "Overview").click();
  await link(page, "Promote web to production").click();
  await expect(gate(page, "Soaked in staging")).toContainText("For 3 h; 2 h required.");
  await expect(gate(page, "Check: smoke").getByRole("link")).toHaveAttribute("href", "https://ci.example/7");
  await button(page, "Request approval for 3 changes").click();
  await expect(page.getByRole("alert")).toContainText("needs a reason that names a ticket");
  await page.getByRole("textbox", { name: "Reason" }).fill("For OPS-7");
  await button(page, "Request approval for 3 changes").click();
  await expect(page.getByText("You cannot approve this request, because you made it.")).toBeVisible();
  expect(demo.lagging()).toContain("web");

  await become(page, demo, "oncall");
  await link(page, /^Approvals ?1$/).click();
  await link(page, /^Promote .* to production$/).click();
  await page.getByRole("textbox", { name: "Comment" }).fill("The diff is what was agreed");
  await button(page, "Approve and apply").click();
  await expect(page.getByRole("status")).toContainText("Approved. Promoted");
  expect(demo.lagging()).not.toContain("web");

  await become(page, demo, "audit");
  await page.goto(`${demo.ready.url}/projects/default/audit?environment=production&artifact=web&action=promote`);
  await expect(link(page, "OPS-7")).toHaveAttribute("href", "https://tracker.example/OPS-7");
  await menu(page, "Export").click();
  const [exported] = await Promise.all([page.waitForEvent("download"), link(page, /^JSON Lines/).click()]);
  expect(demo.pinion(`audit verify ${await exported.path()}`)).toContain("Verified 3 of the");
  await page.reload();
  await menu(page, "Evidence pack").click();
  const [pack] = await Promise.all([page.waitForEvent("download"), button(page, "Download the pack").click()]);
  expect(demo.pinion(`audit verify ${await pack.path()}`)).toContain("no revision of production is missing");

  await page.reload();
  await link(page, /^Promoted/)
    .first()
    .click();
  await link(page, /^Revision \d+ of production$/).click();
  for (const told of ["Asked for byrelease", "Approved by oncall", "Pushed by ci from commit", "Passed in staging"]) {
    await expect(page.getByRole("main")).toContainText(told);
  }
});

test("a stop holds a promotion back, lets an undo through, and its end applies what waited", async ({ page, demo }) => {
  await link(page, "production").click();
  await menu(page, "Stop").click();
  await page.getByLabel("Reason").fill("Orders fail");
  await button(page, "Stop production now").click();
  await link(page, "Overview").click();
  await expect(link(page, "stopped")).toBeVisible();
  await link(page, "Promote web to production").click();
  await expect(gate(page, "No freeze")).toContainText("“Orders fail”");
  await button(page, "Apply 3 changes once the gates are met").click();
  await expect(page.getByRole("status")).toContainText("It waits as request 1");

  await page.goto(`${demo.ready.url}/projects/default/environments/production/revisions`);
  await link(page, "Undo: revision 4").click();
  await expect(gate(page, "No freeze")).toContainText("Skipped");
  await button(page, "Undo 1 change in production").click();
  await expect(page.getByText("It stays listed until another manager")).toBeVisible();

  await become(page, demo, "oncall");
  await link(page, /^Approvals ?1$/).click();
  await link(page, "Undid revision 4 of production").click();
  await button(page, "Mark as reviewed").click();
  await expect(page.getByText(/^Reviewed by oncall/)).toBeVisible();
  await link(page, "production").click();
  await menu(page, "Lift the stop").click();
  await button(page, "Lift it now").click();
  await expect.poll(() => demo.lagging()).not.toContain("web");
});

test("the review offers a hotfix plan and a schedule, and its button follows them", async ({
  page,
  demo,
  javaScriptEnabled,
}) => {
  demo.pinion("env gates production --order");
  await page.goto(`${demo.ready.url}/projects/default/review?to=production&pin=web@dev&pin=metrics@dev`);
  await expect(button(page, "Refused: a gate is not met")).toBeDisabled();
  await menu(page, "Schedule it, or skip gates").click();
  await editLive(page, javaScriptEnabled, () => page.getByLabel("Hotfix plan").check());
  await expect(button(page, "Pin 2 artifacts in production")).toBeEnabled();

  await editLive(page, javaScriptEnabled, () => page.getByLabel("Not before").fill("2020-01-01T10:00"));
  await expect(button(page, "Refused: the schedule cannot be kept")).toBeDisabled();
  const day = new Date(Date.now() + 3 * 86_400_000).toISOString().slice(0, 10);
  await page.getByLabel("Time zone").fill("Asia/Tokyo");
  await editLive(page, javaScriptEnabled, () => page.getByLabel("Not before").fill(`${day}T10:00`));
  await button(page, `Schedule 2 changes for ${day} 01:00 UTC`).click();
  await expect(gate(page, "Exception")).toContainText("hotfix plan");
  await button(page, "Withdraw").click();
  await expect(page.getByRole("status")).toHaveText("Request 1 is withdrawn.");
});

test("the matrix shows what is blocked, and what an undo has put on hold", async ({ page, demo }) => {
  await page.goto(`${demo.ready.url}/projects/default/artifacts/tls/versions/staging`);
  await menu(page, "Block").click();
  await page.getByLabel("Reason").fill("Old clients cannot connect");
  await button(page, "Block this version").click();
  demo.pinion("env edit production --follow");
  await expect.poll(() => demo.lagging()).toEqual(["database", "tls"]);
  demo.pinion("undo -e production");
  await link(page, "Overview").click();
  await expect(page.getByRole("row", { name: /tls/ }).getByText("blocked")).toHaveCount(2);
  await expect(page.getByRole("row", { name: /firewall/ }).getByText("held")).toBeVisible();
  await link(page, "Promote tls to production").click();
  await expect(button(page, "Refused: a version is blocked")).toBeDisabled();
});
