// The time of a dry run, which must stay well under a second. Node's own start is shown for scale.

import { fakeProject } from "./support/fake-claude.ts";
import { medians, printBesideFirst, timeOf } from "./support/measure.ts";

const ROUNDS = 41;

const p = fakeProject({ meta: { checks: ["true"] } });
printBesideFirst(
  "Start-up",
  await medians(ROUNDS, {
    "node -e 0": () => timeOf(() => p.expect(0, ["node", "-e", "0"])),
    "./loop --dry-run": () => timeOf(() => p.loop(0, "--dry-run")),
  }),
);
