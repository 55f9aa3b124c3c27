// Helpers for the gap checks that use a browser.

import { InputError } from "../../../../system/errors.ts";
import { type BrowserPaths, locateBrowser } from "../../../../verify/browser/locate.ts";
import type { PageSnapshot } from "../../../../verify/browser/page-snapshot.ts";
import type { Find, Search } from "../../finder.ts";
import { CONFIDENCE, WEIGHT } from "../scores.ts";
import { whyAppIsDown } from "./live-app.ts";

/** Throws, with the remedy, if there is no browser or the app is down. */
export async function readyBrowser(search: Search): Promise<BrowserPaths> {
  const kit = locateBrowser(search.project.root, search.settings.browser);
  const down = await whyAppIsDown(search);
  if (down) throw down;
  return kit;
}

/** Reports a page that failed to load. An unreachable server is a setup error, so that throws. */
export function notLoading(page: string, snapshot: PageSnapshot): Find {
  const { failure = "" } = snapshot;
  if (/ERR_(CONNECTION_REFUSED|NAME_NOT_RESOLVED|UNSAFE_PORT)/.test(failure)) {
    throw new InputError(failure, "Start the app, or set `discovery.app` and `discovery.start`.");
  }
  return {
    key: `page:${page}`,
    title: `Make ${page} load`,
    detail: failure,
    where: [page],
    isOutside: false,
    weight: WEIGHT.usersHitIt,
    confidence: confidenceIn(snapshot),
  };
}

export function confidenceIn({ blockedRequests }: PageSnapshot): number {
  return blockedRequests.length > 0 ? CONFIDENCE.plausible : CONFIDENCE.seen;
}
