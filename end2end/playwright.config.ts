import { execFileSync } from "node:child_process";
import { defineConfig } from "@playwright/test";

const chromium = process.env.PINION_CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();

export default defineConfig({
  fullyParallel: true,
  forbidOnly: true,
  workers: 2,
  timeout: 90_000,
  expect: { timeout: 15_000 },
  reporter: "list",
  use: {
    viewport: { width: 1400, height: 800 },
    launchOptions: {
      executablePath: chromium,
      // The browser may reach only the server under test.
      args: ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
    },
  },
  projects: [
    { name: "scripts on", testDir: "tests" },
    { name: "scripts off", testDir: "tests", grepInvert: /@scripts/, use: { javaScriptEnabled: false } },
    { name: "screenshots", testDir: "screenshots" },
  ],
});
