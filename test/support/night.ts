// A night with landed, parked, asking and skipped tasks.
import { join } from "node:path";
import { approve, backlogProject, refuse } from "./backlog-project.ts";

export const NIGHT = {
  asking: ["asks"],
  parked: ["stuck"],
  landed: ["plain", "tested"],
  skipped: ["later"],
};

const TESTED = `echo 'export const two = 2;' > src/two.js
printf '%s\\n' 'import assert from "node:assert";' 'import { test } from "node:test";' 'import { two } from "../src/two.js";' 'test("two", () => assert.equal(two, 2));' > test/two.test.js`;

/** Its agent speaks Claude Code's format, so that each call costs 25 cents. */
export async function night(
  t,
  { tasks = ["tested", "stuck", "asks", "plain", "later"], meta } = {},
) {
  const p = backlogProject(t, {
    tasks,
    meta: { checks: ["node --test"], max_attempts: 2, ...meta },
    player: `case $TRACKLOOP_TASK in
      tested) ${TESTED}; say DONE ;;
      asks*) if grep -q "You said that you were blocked" "$OUT/prompt-$CALL"; then touch "$TRACKLOOP_TASK.txt"; say DONE
        else say BLOCKED "May I drop the $TRACKLOOP_TASK table?"; fi ;;
      *) echo "$TRACKLOOP_TASK $CALL" > "$TRACKLOOP_TASK.txt"; [ $TRACKLOOP_TASK != stuck ] || rm -f package.md; say DONE ;;
    esac`,
    coach: `if [ $TRACKLOOP_TASK = stuck ]; then\n${refuse("FIX", "It needs a *test*, @everyone.")}else\n${approve()}fi`,
    files: { "package.md": "notes\n" },
  });
  const priced = `const result = require("fs").readFileSync(0, "utf8");
    console.log(JSON.stringify({ type: "result", result, total_cost_usd: 0.25, usage: { input_tokens: 9 } }));`;
  p.write(join(p.base, "priced.cjs"), priced);
  p.set({
    agents: {
      scripted: { type: "claude", command: `${p.base}/agent.sh | node ${p.base}/priced.cjs #` },
    },
  });
  if (tasks.includes("later")) await p.loop(0, "skip", "later", "-m", "not tonight");
  return p;
}

/** The ids in each part of `report --json`. */
export function groupsIn(report) {
  const ids = (tasks) => tasks.map(({ id }) => id).sort();
  const { questions, parked, landed, skipped } = report;
  return {
    asking: questions.flatMap(({ task }) => task ?? []),
    parked: ids(parked),
    landed: ids(landed),
    skipped: ids(skipped),
  };
}
