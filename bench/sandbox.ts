// What the sandbox adds to one command: `true` as a check, in a private checkout.

import assert from "node:assert/strict";
import { projectAt } from "../src/store/project.ts";
import { plainCheck, resolveSettings } from "../src/store/settings/resolve.ts";
import { sandboxRules } from "../src/store/settings/sandbox.ts";
import { makeTemporaryFolder } from "../src/system/process/temporary.ts";
import { JudgeCheckout } from "../src/verify/checkout/judge-checkout.ts";
import { runCheck } from "../src/verify/checks.ts";
import { backlogProject } from "../test/support/backlog-project.ts";
import { medians, printBesideFirst, timeOf, untilExit } from "./support/measure.ts";

const ROUNDS = 41;
const KINDS = {
  unconfined: undefined,
  "sandbox: true": true,
  "network: false": { network: false },
  "a list of hosts": { network: ["example.invalid"] },
};

const p = backlogProject(untilExit);
p.addTools("bwrap", "ps");
for (const name of Object.keys(process.env)) delete process.env[name];
Object.assign(process.env, p.env);
const owner = { project: await projectAt(p.root), settings: resolveSettings([]) };
const { signal } = new AbortController();
const given = { cwd: p.root, env: {}, signal, outputFolder: makeTemporaryFolder("checks") };

await JudgeCheckout.use(owner, async (judge) => {
  await judge.load({ head: p.sh("git rev-parse HEAD") }, given);
  const measure = (setting) => async () => {
    const sandbox = setting && { ...owner, rules: sandboxRules(setting), reads: [] };
    const context = judge.contextFor({ ...given, sandbox });
    return timeOf(async () => assert.ok((await runCheck(plainCheck("true"), context)).passed));
  };
  const measures = Object.entries(KINDS).map(([kind, setting]) => [kind, measure(setting)]);
  printBesideFirst("One command", await medians(ROUNDS, Object.fromEntries(measures)));
});
