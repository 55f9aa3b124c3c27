import { describe, test } from "node:test";
import { describeScenario, interleave, sampleScenarios } from "./support/interleaving.ts";

describe("a landing keeps its four rules", { concurrency: 2 }, () => {
  for (const scenario of sampleScenarios(13, 10)) {
    test(describeScenario(scenario), (t) => interleave(t, scenario));
  }
});
