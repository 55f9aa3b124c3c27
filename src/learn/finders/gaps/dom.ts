import { hashOf } from "../../../system/hash.ts";
import { oneLine } from "../../../system/text.ts";
import { isLoopback } from "../../../system/web-address.ts";
import {
  describeBlockedRequests,
  describePart,
  identityOf,
  kindOf,
  missingParts,
  screenshotFile,
} from "../../../verify/browser/page-snapshot.ts";
import { snapshotPages } from "../../../verify/browser/snapshot-pages.ts";
import type { Finder } from "../finder.ts";
import { confidenceIn, notLoading, readyBrowser } from "./evidence/browser.ts";
import { urlOf } from "./evidence/live-app.ts";
import { CONFIDENCE, WEIGHT } from "./scores.ts";

/** A reference page can have hundreds of links, which would crowd out the other pages' finds. */
const MAX_PARTS_A_PAGE = 25;

/** Finds elements of a reference page that the app's page lacks, and the page's console errors. */
export const dom: Finder = {
  name: "dom",
  targetMs: 60_000,
  limitMs: 180_000,
  notSetUp: ({ settings }) =>
    settings.discovery?.pages?.length ? undefined : "list `{ page, like }` in discovery.pages",
  async *find(search) {
    const kit = await readyBrowser(search);
    const { outputFolder, settings, signal } = search;
    const failures: string[] = [];

    for (const { page, like } of settings.discovery?.pages ?? []) {
      const visitTo = (address: string, label: string) => ({
        url: urlOf(search, address),
        screenshot: outputFolder && screenshotFile(outputFolder, [page, like], label),
      });
      const [appVisit, referenceVisit] = [visitTo(page, "page"), visitTo(like, "like")];
      const [seen, reference] = await snapshotPages(kit, [appVisit, referenceVisit], signal);
      if (seen.failure) {
        yield notLoading(page, seen);
        continue;
      }
      if (reference.failure) failures.push(`the reference ${reference.failure}`);

      const missing = missingParts(seen, reference).map((part) => {
        const isControl = kindOf(part.role) === "control" && part.role !== "link";
        return { part, weight: isControl ? WEIGHT.usersHitIt : WEIGHT.polish };
      });
      missing.sort((a, b) => b.weight - a.weight);
      for (const { part, weight } of missing.slice(0, MAX_PARTS_A_PAGE)) {
        yield {
          key: `dom:${page}:${identityOf(part)}`,
          title: `Add the ${describePart(part)} to ${page}`,
          detail: `${referenceVisit.url} has it, and ${appVisit.url} does not. ${describeBlockedRequests(seen)}`,
          where: [
            appVisit.url,
            referenceVisit.url,
            appVisit.screenshot ?? [],
            referenceVisit.screenshot ?? [],
          ].flat(),
          isOutside: !isLoopback(referenceVisit.url) || !isLoopback(reference.url),
          weight,
          confidence: confidenceIn(seen),
        };
      }
      for (const error of seen.errors) {
        yield {
          // Digits are left out, since ports and times change from run to run.
          key: `console:${page}:${hashOf(error.replace(/\d+/g, ""))}`,
          title: `Fix the console error on ${page}: ${oneLine(error, 80)}`,
          detail: error,
          where: [appVisit.url, appVisit.screenshot ?? []].flat(),
          isOutside: !isLoopback(seen.url),
          weight: WEIGHT.fragile,
          confidence: CONFIDENCE.seen,
        };
      }
    }
    if (failures.length > 0) throw new Error(failures.join("; "));
  },
};
