// What the sandbox adds to one command: `true` as a check, in a private checkout.

import { projectAt } from "../src/store/project.ts";
import { plainCheck, resolveSettings } from "../src/store/settings/resolve.ts";
import { sandboxRules } from "../src/store/settings/sandbox.ts";
import { makeTemporaryFolder } from "../src/system/process/temporary.ts";
import { JudgeCheckout } from "../src/verify/checkout/judge-checkout.ts";
import { runCheck } from "../src/verify/checks.ts";
import { backlogProject } from "../test/support/backlog-project.ts";
import { median, rounded, timeOf, untilExit } from "./support/measure.ts";

const ROUNDS = 40;
const KINDS = {
  unconfined: undefined,
  "sandbox: true": true,
  "network: false": { network: false },
  "a list of hosts": { network: ["example.invalid"] },
};

const p = backlogProject(untilExit);
p.addTools("bwrap");
for (const name of Object.keys(process.env)) delete process.env[name];
Object.assign(process.env, p.env);
const owner = { project: await projectAt(p.root), settings: resolveSettings([]) };
const { signal } = new AbortController();
const given = { cwd: p.root, env: {}, signal, outputFolder: makeTemporaryFolder("checks") };

const times = Object.fromEntries(Object.keys(KINDS).map((kind) => [kind, []]));
await JudgeCheckout.use(owner, async (judge) => {
  await judge.load({ head: p.sh("git rev-parse HEAD") }, given);
  for (let round = 0; round < ROUNDS; round++) {
    for (const [kind, setting] of Object.entries(KINDS)) {
      const sandbox = setting && { ...owner, rules: sandboxRules(setting), reads: [] };
      const run = async () => {
        const { passed } = await runCheck(
          plainCheck("true"),
          judge.contextFor({ ...given, sandbox }),
        );
        if (!passed) throw new Error(`the command failed with ${kind}`);
      };
      times[kind].push(await timeOf(run));
    }
  }
});
const plain = median(times.unconfined);
console.table(
  Object.entries(times).map(([kind, each]) => ({
    kind,
    "median, ms": rounded(median(each), 1),
    "added, ms": rounded(median(each) - plain, 1),
    ratio: rounded(median(each) / plain),
  })),
);
