import { describe, test } from "node:test";
import { describeScenario, interleave, sampleScenarios } from "./support/interleaving.ts";

describe("a task lands once, as checked, and keeps the user's work", { concurrency: 2 }, () => {
  for (const scenario of sampleScenarios(13, 4)) {
    test(describeScenario(scenario), (t) => interleave(t, scenario));
  }
});
