import type { Finder } from "../finder.ts";
import { unserved } from "./evidence/served.ts";
import { CONFIDENCE, WEIGHT } from "./scores.ts";

/**
 * Pages that the spec names, and that are missing or broken. All are, if the app does not start.
 */
export const routes: Finder = {
  name: "routes",
  targetMs: 15_000,
  limitMs: 90_000,
  async *find(search) {
    const { notStarted, settings } = search;
    if (notStarted && notStarted.cause !== "address taken") {
      yield {
        key: "app:start",
        title: `Make the app start with \`${settings.discovery?.start}\``,
        detail: notStarted.detail,
        where: [settings.discovery?.app ?? ""],
        isOutside: false,
        weight: WEIGHT.blocksAllUse,
        // One that runs and does not answer may only be slow, or be at another address.
        confidence: notStarted.cause === "ended" ? CONFIDENCE.seen : CONFIDENCE.plausible,
      };
    }
    yield* unserved(search, "page", {
      missing: (path) => `Add the ${path} page`,
      broken: (path) => `Make ${path} load`,
    });
  },
};
