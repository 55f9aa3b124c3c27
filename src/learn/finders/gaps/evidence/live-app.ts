// Starts and queries the user's app. It is sent only GET requests, at the configured address.

import { join } from "node:path";
import { InputError } from "../../../../system/errors.ts";
import { makeTemporaryFolder } from "../../../../system/process/temporary.ts";
import { readTail } from "../../../../system/text.ts";
import { isWebAddress } from "../../../../system/web-address.ts";
import {
  type Answer,
  anyAnswerFrom,
  get,
  START_TIMEOUT_MS,
  withApp,
} from "../../../../verify/app.ts";
import type { Search } from "../../finder.ts";

/** A development server compiles a page when it is first asked for. */
const REQUEST_TIMEOUT_MS = 20_000;

/**
 * Runs `work` with the app started, if `discovery.start` is set. If the app fails to start, `work`
 * still runs, with `search.notStarted` set.
 */
export function withAppRunning<T>(
  search: Search,
  work: (search: Search) => Promise<T>,
): Promise<T> {
  const { app: url, start, start_timeout } = search.settings.discovery ?? {};
  if (!start) return work(search);
  if (!url) {
    throw new InputError(
      "discovery.start is set, but discovery.app is not",
      "Add `app:` with the URL where the started app answers.",
      search.track?.placeOf("discovery", "start"),
    );
  }
  const app = {
    start,
    cwd: search.root,
    env: {},
    outputFile: join(makeTemporaryFolder("app"), "output"),
    timeoutMs: start_timeout ?? START_TIMEOUT_MS,
    signal: search.signal,
  };
  return withApp(app, anyAnswerFrom(url), (started) => {
    if (started.passed) return work(search);
    const printed = readTail(app.outputFile, 1000).trim();
    const detail = printed ? `${started.detail} It printed: ${printed}` : started.detail;
    return work({ ...search, notStarted: { ...started, detail } });
  });
}

/** Resolves a path against `discovery.app`. A full URL is returned unchanged. */
export function urlOf({ settings, track }: Search, page: string): string {
  if (isWebAddress(page)) return page;
  const app = settings.discovery?.app;
  if (!app) {
    throw new InputError(
      `the page ${page} is only a path, and discovery.app is not set`,
      "Set `app:` to where the app answers, or write the whole URL.",
      track?.placeOf("discovery"),
    );
  }
  const { origin, pathname } = new URL(app);
  const base = pathname.replace(/\/$/, "");
  return `${origin}${`${page}/`.startsWith(`${base}/`) ? "" : base}${page}`;
}

export async function askApp(search: Search, path: string, accept?: string): Promise<Answer> {
  const signal = AbortSignal.any([search.signal, AbortSignal.timeout(REQUEST_TIMEOUT_MS)]);
  const answer = await get(urlOf(search, path), signal, accept);
  search.signal.throwIfAborted();
  return answer;
}

/** Returns undefined if the app is up, or if no app is configured. */
export async function whyAppIsDown(search: Search): Promise<Error | undefined> {
  if (search.notStarted) return new Error(`the app was not started: ${search.notStarted.detail}`);
  if (!search.settings.discovery?.app) return undefined;
  const { status, detail } = await askApp(search, "/");
  if (status !== undefined && status < 502) return undefined;
  return new InputError(detail, "Start the app, or give its command as `discovery.start`.");
}
