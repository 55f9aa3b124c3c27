// A daemon and a real browser, for looking at a sandbox's dashboard.

import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { chromium } from "playwright-core";
import { findTool, PATIENCE_MS, until } from "./sandbox.ts";

const CHROMIUM = findTool("chromium");

export const NEEDS_CHROMIUM = { skip: !CHROMIUM && "Chromium is not installed" };

/** Starts `./loop serve` on a free port, and gives the URL that it prints. */
export async function serve(p, env, port = "0") {
  const argv = [p.env.LOOP, "serve", "--port", port];
  const { seen, child } = p.spawn(argv, { env: { TRACKLOOP_CLOSED_LOOP: "false", ...env } });
  const printed = () => /(http:\S+)\s/.exec(seen.stdout)?.[1];
  await until(() => printed() || child.exitCode !== null, "the daemon's URL");
  assert.ok(printed(), seen.stderr);
  p.daemon = child;
  return printed();
}

/** The browser resolves no host name, so it can reach only 127.0.0.1. */
export function launchBrowser() {
  const home = mkdtempSync(join(tmpdir(), "tl-browser-"));
  process.on("exit", () => rmSync(home, { recursive: true, force: true, maxRetries: 5 }));
  return chromium.launch({
    executablePath: CHROMIUM,
    timeout: PATIENCE_MS,
    env: { HOME: home, PATH: "/usr/bin:/bin" },
    args: ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
  });
}

/**
 * `faults` collects script errors, Content Security Policy violations, and requests to other URLs.
 */
export async function visit(browser, url, options) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 }, ...options });
  page.setDefaultTimeout(PATIENCE_MS);
  const faults = [];
  const pageUrl = url.replace(/[?#].*/, "");
  page.on("pageerror", (error) => faults.push(error.message));
  page.on(
    "console",
    (line) => /Security Policy|Trusted/.test(line.text()) && faults.push(line.text()),
  );
  page.on("request", (request) => request.url().startsWith(pageUrl) || faults.push(request.url()));
  await page.goto(url);
  return { page, faults, panel: (name) => page.getByRole("region", { name, exact: true }) };
}

export async function open(t, url, options) {
  const browser = await launchBrowser();
  t.after(() => browser.close());
  return visit(browser, url, options);
}

export const sees = (place, text) => place.getByText(text).first().waitFor();
export const press = (place, name) => place.getByRole("button", { name, exact: true }).click();
export const follow = (place, name) =>
  place.getByRole("link", { name, exact: true }).first().click();
