// Judges any change in any git repository, and leaves the user's folder and refs as they are.

import { join } from "node:path";
import { withoutOwnSecrets } from "../../attempt/environment.ts";
import { makeCheckoutsFolder } from "../../store/checkouts.ts";
import type { Baseline } from "../../store/progress.ts";
import { isOwnPath } from "../../store/project.ts";
import { readJson, writeJson } from "../../system/files.ts";
import { matcher } from "../../system/globs.ts";
import { hashOf } from "../../system/hash.ts";
import { makeTemporaryFolder } from "../../system/process/temporary.ts";
import { JudgeCheckout } from "../../verify/checkout/judge-checkout.ts";
import { type CheckContext, type CheckResult, failures, namesOf } from "../../verify/checks.ts";
import { type Finding, filesOf, type Kind, resultOf } from "../../verify/proof/finding.ts";
import type { MutationLimits } from "../../verify/proof/mutate.ts";
import { type Proof, prove } from "../../verify/proof/prove.ts";
import type { Comparison } from "../../verify/test-guard/harness.ts";
import { Trials } from "../../verify/test-guard/trials.ts";
import { GitWorkspace } from "../../workspace/git-workspace.ts";
import { changedSettings, type Subject } from "./subject.ts";

/** Excuses a kind of finding, everywhere or only in the files that match `path`. */
export interface Allowance {
  kind: Kind;
  path: string | undefined;
}

export interface VerifyOptions extends Pick<CheckContext, "signal" | "onStart" | "onWarning"> {
  allowed: Allowance[];
  mutation: MutationLimits | undefined;
}

export interface Verification extends Proof {
  checks: CheckResult[];
}

/** The base, and the user's folder as it is now, with all that git does not ignore. */
export async function snapshotChange(subject: Subject): Promise<Comparison> {
  const { project, repository, settings, base, track } = subject;
  const workspace = new GitWorkspace(project, repository, makeTemporaryFolder("verify"));
  const now = await workspace.snapshot();
  const changes = await workspace.changes(base.commit, now);
  return {
    project,
    settings,
    workspace,
    start: base.commit,
    now,
    changes: changes.filter(({ path, before }) => before || !isOwnPath(project, path)),
    trackFolder: track?.paths.folder ?? "",
    ran: new Map(),
  };
}

export function verifyChange(
  subject: Subject,
  change: Comparison,
  { allowed, mutation, ...reporting }: VerifyOptions,
): Promise<Verification> {
  const { project, settings, track, head, sandbox } = subject;
  const context: CheckContext = {
    ...reporting,
    cwd: project.root,
    sandbox: sandbox && { ...sandbox, reads: [change.workspace.objectsFolder] },
    env: {
      ...withoutOwnSecrets(settings),
      TRACKLOOP_TRACK: track?.id,
      TRACKLOOP_TRACK_DIR: track?.paths.folder,
    },
    outputFolder: makeTemporaryFolder("checks"),
  };

  return JudgeCheckout.use(subject, async (judge) => {
    let checks: CheckResult[] = [];
    if (settings.checks.length > 0) {
      await judge.load(
        { head, tree: change.now, objects: change.workspace.objectsFolder },
        context,
      );
      checks = await judge.run(settings.checks, context);
    }
    const base = new KnownBase(subject);
    const comparison = { ...change, judge, passedAtStart: base.read() };
    const proof = await prove({
      ...comparison,
      results: checks,
      context,
      mutation,
      redIsWanted: true,
      hiddenFiles: [],
    });
    if (proof.start) base.write(proof.start);

    const findings = [...proof.findings, ...(await changedSettings(subject, change))].map(
      (finding) => ({ ...finding, excused: excuseFor(finding, allowed) }),
    );
    const remarks = [...(await remarksOn(checks, comparison, context)), ...proof.remarks];
    return { ...proof, findings, remarks, checks, result: resultOf(findings, proof.isShown) };
  });
}

function excuseFor(finding: Finding, allowed: Allowance[]): string | undefined {
  const alike = allowed.filter(({ kind }) => kind === finding.kind);
  const paths = alike.map(({ path }) => path ?? "**");
  const files = filesOf(finding);
  const isAllowed =
    alike.some(({ path }) => !path) ||
    (files.length > 0 && files.every((file) => paths.includes(file) || matcher(paths)(file)));
  return isAllowed ? "allowed by --allow" : undefined;
}

/** The shell's exit code for a command that does not exist. */
const NOT_FOUND = 127;

async function remarksOn(
  checks: CheckResult[],
  comparison: Comparison,
  context: CheckContext,
): Promise<string[]> {
  if (checks.length === 0) {
    return ["no test command was found, so no test ran; name one with --check"];
  }
  const failed = failures(checks).filter(({ failedStep }) => failedStep !== "setup");
  if (failed.length === 0) return [];
  if (failed.every(({ exitCode }) => exitCode === NOT_FOUND)) {
    return [
      "a program was not found; install the project's dependencies, or name the test command with --check",
    ];
  }

  const settings = { ...comparison.settings, checks: failed.map(({ check }) => check) };
  const before =
    comparison.changes.length === 0
      ? failed
      : await new Trials({ ...comparison, settings }, context).recallStartingCode();
  const also = failed.filter((_, at) => !before[at]?.passed);
  if (also.length === 0) return [`${namesOf(failed)} passed on the starting code`];
  return [
    `${namesOf(also)} fails on the starting code too. Checks run in a private copy, which has your installed dependencies but no other ignored file; \`copy\`, \`build\` or \`setup\` in a tracks.yaml can add what they need`,
  ];
}

/** The checks that passed on the last base, so that verifying again costs one run of the suite. */
class KnownBase {
  private readonly file: string;
  private readonly commit: string;

  constructor({ project, base, settings: { setup, copy, build } }: Subject) {
    this.file = join(makeCheckoutsFolder(project), "verified-base.json");
    this.commit = hashOf([base.commit, setup, copy, build]);
  }

  read(): Baseline["green"] {
    const known = readJson<{ commit: string; green: Baseline["green"] }>(this.file);
    return known?.commit === this.commit ? known.green : undefined;
  }

  write(outcomes: NonNullable<Proof["start"]>): void {
    const green = outcomes
      .filter(({ passed }) => passed)
      .map(({ check, count }) => ({ run: check.run, count }));
    writeJson(this.file, { commit: this.commit, green });
  }
}
