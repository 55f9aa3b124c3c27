// A scripted Player and Coach, so that the example runs with no account. It is no model.
import { cpSync, readFileSync } from "node:fs";

const { TRACKLOOP_ROLE, TRACKLOOP_ITERATION } = process.env;

function play() {
  cpSync(new URL(`turns/${TRACKLOOP_ITERATION}`, import.meta.url), ".", { recursive: true });
  return "I copied the prepared files of this turn.\n\nSTATUS: DONE";
}

function coach(prompt) {
  const test = /^\+\+\+ b\/(test\/.*)$/m.exec(prompt)?.[1];
  if (!test)
    return { decision: "FIX", feedback: "The change has no test. Add one that fails without it." };
  return {
    decision: "APPROVE",
    criteria: [{ id: 1, met: true, evidence: [test, "check:npm test"] }],
    edge_cases: "Not examined: this Coach only looks for a test.",
    security: "Not examined: this Coach only looks for a test.",
  };
}

if (TRACKLOOP_ROLE === "player") console.log(play());
else if (TRACKLOOP_ROLE === "coach") console.log(JSON.stringify(coach(readFileSync(0, "utf8"))));
else console.log(JSON.stringify({ observations: [] }));
