import { describe, test } from "node:test";
import { campaignSize } from "../support/crash-campaign.ts";
import { describeScenario, interleave, sampleScenarios } from "../support/interleaving.ts";

describe("a task lands once, as checked, and keeps the user's work", { concurrency: 2 }, () => {
  for (const scenario of sampleScenarios(Number(process.env.SEED ?? 1), campaignSize(76))) {
    test(describeScenario(scenario), (t) => interleave(t, scenario));
  }
});
