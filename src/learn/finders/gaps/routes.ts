import type { Finder } from "../finder.ts";
import { findUnserved } from "./evidence/served.ts";
import { CONFIDENCE, WEIGHT } from "./scores.ts";

/** Finds pages that the spec names but are missing or broken, and an app that fails to start. */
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
        // An app that runs but does not answer may just be slow, or listen at another address.
        confidence: notStarted.cause === "ended" ? CONFIDENCE.seen : CONFIDENCE.plausible,
      };
    }
    yield* findUnserved(search, "page", {
      missing: (path) => `Add the ${path} page`,
      broken: (path) => `Make ${path} load`,
    });
  },
};
