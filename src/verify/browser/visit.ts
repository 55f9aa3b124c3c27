// Opens pages in the browser. Import this only from the separately bundled programs: they run as
// supervised child processes, which ensures that the browser exits when trackloop does.

import { createRequire } from "node:module";
import type * as Playwright from "playwright-core";
import { errorMessage, InputError } from "../../system/errors.ts";
import { oneLine } from "../../system/text.ts";
import { isLoopback } from "../../system/web-address.ts";
import type { BrowserPaths } from "./locate.ts";
import { kindOf, type PageSnapshot, type Part, type Visit } from "./page-snapshot.ts";

const LOAD_TIMEOUT_MS = 30_000;
/** How long to wait for requests made after the load event. A page that polls is never idle. */
const SETTLE_MS = 5000;
const MAX_ERRORS = 20;
const DESKTOP = { width: 1280, height: 800, scale: 1 };

/** Despite Playwright's own flags, Chromium would ask Google about updates, forms and accounts. */
const NO_CALLING_HOME = [
  "--component-updater=url-source=data:,",
  "--autofill-server-url=data:,",
  "--gcm-checkin-url=data:,",
  // This flag needs an HTTP URL, so it points at the discard port.
  "--gaia-url=http://127.0.0.1:9",
];

/** Disables beacons and keepalive requests, which a closing page could send past our filter. */
const NO_UNLOAD_REQUESTS = `{
  navigator.sendBeacon = () => true;
  const send = fetch;
  globalThis.fetch = (resource, options) => send(resource, { ...options, keepalive: false });
}`;
/** How the browser, fetch and common HTTP clients report a request that we blocked. */
const BLOCKED_REQUEST_ERROR = /ERR_BLOCKED_BY_CLIENT|Failed to fetch|Network ?Error/i;

export async function visitAll(kit: BrowserPaths, visits: Visit[]): Promise<PageSnapshot[]> {
  const browser = await launch(kit, visits);
  try {
    return await Promise.all(visits.map((visit) => snapshotPage(browser, visit)));
  } finally {
    await browser.close();
  }
}

async function launch(
  { program, driver }: BrowserPaths,
  visits: Visit[],
): Promise<Playwright.Browser> {
  const { chromium } = createRequire(driver)(driver) as typeof Playwright;
  // Remote pages get Chromium's sandbox. Local ones do not, since many containers forbid it. Root
  // cannot use it at all.
  const chromiumSandbox = process.getuid?.() !== 0 && !visits.every(({ url }) => isLoopback(url));
  try {
    return await chromium.launch({
      executablePath: program,
      chromiumSandbox,
      args: NO_CALLING_HOME,
    });
  } catch (error) {
    throw new InputError(
      `the browser ${program} did not start (${firstLineOf(error)})`,
      "See that it runs with --headless, or name another as `browser:` in tracks.yaml.",
    );
  }
}

async function snapshotPage(browser: Playwright.Browser, visit: Visit): Promise<PageSnapshot> {
  const { width, height, scale } = visit.window ?? DESKTOP;
  const context = await browser.newContext({
    viewport: { width, height },
    deviceScaleFactor: scale,
    serviceWorkers: "block",
    acceptDownloads: false,
  });
  const snapshot: PageSnapshot = { url: visit.url, parts: [], errors: [], blockedRequests: [] };
  await allowOnlyReading(context, snapshot);
  const page = await context.newPage();
  collectErrors(page, snapshot);

  try {
    const response = await page.goto(visit.url, { timeout: LOAD_TIMEOUT_MS });
    const status = response?.status() ?? 200;
    if (status >= 400) return { ...snapshot, failure: `${visit.url} answered ${status}` };
    await page.waitForLoadState("networkidle", { timeout: SETTLE_MS }).catch(() => {});
    if (visit.screenshot) {
      const fullPage = !visit.window;
      await page.screenshot({ path: visit.screenshot, fullPage, animations: "disabled" });
    }
    return { ...snapshot, url: page.url(), parts: await partsOf(page) };
  } catch (error) {
    return { ...snapshot, failure: `${visit.url} did not load: ${firstLineOf(error)}` };
  }
}

/** Blocks every request but GET, so that a page's scripts cannot change data on a server. */
async function allowOnlyReading(
  context: Playwright.BrowserContext,
  snapshot: PageSnapshot,
): Promise<void> {
  await context.route("**/*", (route, request) => {
    if (request.method() === "GET") return route.continue();
    snapshot.blockedRequests.push(`${request.method()} ${new URL(request.url()).pathname}`);
    // A request that was left pending would be sent when the page closes.
    return route.abort("blockedbyclient");
  });
  await context.addInitScript(NO_UNLOAD_REQUESTS);
  // WebSockets appear to open, but never reach the server.
  await context.routeWebSocket(/./, () => {});
}

function collectErrors(page: Playwright.Page, { errors, blockedRequests }: PageSnapshot): void {
  const note = (text: string): void => {
    if (blockedRequests.length > 0 && BLOCKED_REQUEST_ERROR.test(text)) return;
    const error = oneLine(text, 300);
    if (errors.length < MAX_ERRORS && !errors.includes(error)) errors.push(error);
  };
  page.on("pageerror", (error) => note(String(error)));
  page.on("console", (message) => {
    const { url } = message.location();
    // The browser requests the favicon by itself, so a missing one is not the page's error.
    if (message.type() !== "error" || url.endsWith("/favicon.ico")) return;
    note(url ? `${message.text()} (${url})` : message.text());
  });
}

/** Reads the accessibility tree, which has the elements that a user perceives, by their labels. */
async function partsOf(page: Playwright.Page): Promise<Part[]> {
  const session = await page.context().newCDPSession(page);
  const { nodes } = await session.send("Accessibility.getFullAXTree");
  return nodes
    .filter(({ ignored }) => !ignored)
    .map(({ role, name }) => ({ role: String(role?.value), name: String(name?.value ?? "") }))
    .filter(({ role }) => kindOf(role));
}

function firstLineOf(error: unknown): string {
  return oneLine(errorMessage(error).split("\n")[0] ?? "").replace(/^\w+\.\w+: /, "");
}
