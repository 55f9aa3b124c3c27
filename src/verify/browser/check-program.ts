// The command of a `{ page, like }` check. It is bundled on its own, as dist/page-check.js.

import { join } from "node:path";
import { parseArgs } from "node:util";
import { errorMessage, InputError } from "../../system/errors.ts";
import { makeTemporaryFolder } from "../../system/process/temporary.ts";
import { watchdog } from "../../system/process/watchdog.ts";
import { KIB, readClipped } from "../../system/text.ts";
import { anyAnswerFrom, START_TIMEOUT_MS, withApp } from "../app.ts";
import { type BrowserPaths, locateBrowser } from "./locate.ts";
import {
  describeBlockedRequests,
  describePart,
  missingParts,
  type PageSnapshot,
  screenshotFile,
} from "./page-snapshot.ts";
import { visitAll } from "./visit.ts";

const value = { type: "string", default: "" } as const;
const { page, like, start, browser } = parseArgs({
  options: { page: value, like: value, start: value, browser: value },
}).values;

/** Returns a line for each fault, followed by the evidence. Empty if the page passes. */
async function compare(kit: BrowserPaths): Promise<string[]> {
  const folder = process.env.TRACKLOOP_SCREENSHOTS;
  const visits = Object.entries({ page, like }).map(([label, url]) => ({
    url,
    screenshot: folder && screenshotFile(folder, [page, like], label),
  }));
  const [seen, reference] = (await visitAll(kit, visits)) as [PageSnapshot, PageSnapshot];
  if (seen.failure) {
    return [seen.failure, start ? "" : "If it is not running, give the check a `start` command."];
  }
  if (reference.failure) return [`The reference ${reference.failure}`];

  const faults = [
    ...missingParts(seen, reference).map((part) => `Missing: ${describePart(part)}`),
    ...seen.errors.map((error) => `Console error: ${error}`),
  ];
  if (faults.length === 0) return [];
  const screenshots = visits.flatMap(({ url, screenshot }) =>
    screenshot ? `Screenshot of ${url}: ${screenshot}` : [],
  );
  return [...faults, describeBlockedRequests(seen), ...screenshots];
}

function startAndCompare(kit: BrowserPaths): Promise<string[]> {
  const app = {
    start,
    cwd: process.cwd(),
    env: {},
    outputFile: join(makeTemporaryFolder("app"), "output"),
    timeoutMs: START_TIMEOUT_MS,
    signal: new AbortController().signal,
  };
  return withApp(app, anyAnswerFrom(page), async ({ passed, detail }) =>
    passed ? compare(kit) : [detail, readClipped(app.outputFile, 2 * KIB)],
  );
}

async function faultsOfPage(): Promise<string[]> {
  try {
    const kit = locateBrowser(process.cwd(), browser);
    return await (start ? startAndCompare(kit) : compare(kit));
  } catch (error) {
    return [errorMessage(error), error instanceof InputError ? error.remedy : ""];
  } finally {
    await watchdog.dismiss();
  }
}

const faults = await faultsOfPage();
const passing = `${page} has every heading, control and landmark of ${like}, and no console error.`;
process.stdout.write(`${faults.filter(Boolean).join("\n") || passing}\n`);
process.exitCode = faults.length > 0 ? 1 : 0;
