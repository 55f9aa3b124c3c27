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

/** A reference can have hundreds of links, and other pages want their turn. */
const MOST_PARTS_A_PAGE = 25;

/** What a reference page has and the app's page lacks, and the errors on that page's console. */
export const dom: Finder = {
  name: "dom",
  targetMs: 60_000,
  limitMs: 180_000,
  notSetUp: ({ settings }) =>
    settings.discovery?.pages?.length ? undefined : "list `{ page, like }` in discovery.pages",
  async *find(search) {
    const kit = await readyBrowser(search);
    const { outputFolder, settings, signal } = search;
    const unseen: string[] = [];

    for (const { page, like } of settings.discovery?.pages ?? []) {
      const visitTo = (address: string, label: string) => ({
        url: urlOf(search, address),
        screenshot: outputFolder && screenshotFile(outputFolder, [page, like], label),
      });
      const [ours, theirs] = [visitTo(page, "page"), visitTo(like, "like")];
      const [seen, reference] = await snapshotPages(kit, [ours, theirs], signal);
      if (seen.failure) {
        yield notLoading(page, seen);
        continue;
      }
      if (reference.failure) unseen.push(`the reference ${reference.failure}`);

      const missing = missingParts(seen, reference).map((part) => {
        const isControl = kindOf(part.role) === "control" && part.role !== "link";
        return { part, weight: isControl ? WEIGHT.usersHitIt : WEIGHT.polish };
      });
      missing.sort((a, b) => b.weight - a.weight);
      for (const { part, weight } of missing.slice(0, MOST_PARTS_A_PAGE)) {
        yield {
          key: `dom:${page}:${identityOf(part)}`,
          title: `Add the ${describePart(part)} to ${page}`,
          detail: `${theirs.url} has it, and ${ours.url} does not. ${describeBlockedRequests(seen)}`,
          where: [ours.url, theirs.url, ours.screenshot ?? [], theirs.screenshot ?? []].flat(),
          isOutside: !isLoopback(theirs.url) || !isLoopback(reference.url),
          weight,
          confidence: confidenceIn(seen),
        };
      }
      for (const error of seen.errors) {
        yield {
          // Numbers in it, such as a port or a time, change from run to run.
          key: `console:${page}:${hashOf(error.replace(/\d+/g, ""))}`,
          title: `Fix the console error on ${page}: ${oneLine(error, 80)}`,
          detail: error,
          where: [ours.url, ours.screenshot ?? []].flat(),
          isOutside: !isLoopback(seen.url),
          weight: WEIGHT.fragile,
          confidence: CONFIDENCE.seen,
        };
      }
    }
    if (unseen.length > 0) throw new Error(unseen.join("; "));
  },
};
