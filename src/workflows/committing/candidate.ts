// Turns the agent's work into a candidate commit, through the user's hooks, and checks it.

import { join, relative } from "node:path";
import { readSection } from "../../agents/message.ts";
import type { Attempt } from "../../attempt/attempt.ts";
import { checkContext, checkOnce, type Freshness } from "../../attempt/check.ts";
import { runGates } from "../../attempt/gates.ts";
import { attemptTrailer } from "../../attempt/land.ts";
import { needsPerson } from "../../attempt/stop.ts";
import { type Tick, tickedFiles } from "../../attempt/tick.ts";
import type { Refusal } from "../../attempt/workflow.ts";
import { isOwnPath } from "../../store/project.ts";
import { InputError } from "../../system/errors.ts";
import { fenced, MIB, oneLine, paragraphs, readClipped, shortList } from "../../system/text.ts";
import { readPrepared } from "../../verify/checkout/prepare.ts";
import { type CheckResult, excerptOf, resultInWords } from "../../verify/checks.ts";
import { runCommitHooks } from "../../verify/commit-hooks.ts";
import { newSecrets } from "../../verify/secret-scan.ts";
import { type Change, pathsOf } from "../../workspace/change.ts";
import { afterAgent, afterChecks, withEditedAsWork } from "../../workspace/check-outputs.ts";
import { commitAsTrackloop, commitAsUser } from "../../workspace/commit.ts";
import { writeChanges } from "../../workspace/write-changes.ts";
import { redChecks } from "./baseline.ts";
import { agentsRepositoryOf, gitWorkspaceOf, repositoryOf } from "./repository.ts";
import { isInNestedRepository, untrackedInWork } from "./users-files.ts";

/** What the commit has besides the work. */
export interface CommitDraft {
  /** A workflow that knows it only after its review leaves it out until then. */
  message?: string;
  tick?: Tick;
}

const SUBJECT_LIMIT = 72;

/** An agent may word the subject, since a commit-msg hook can demand a form that we cannot know. */
export function subjectIn(message: string): string | undefined {
  return readSection(message, "Commit")
    ?.split("\n")
    .find((line) => /[\p{L}\p{N}]/u.test(line) && !line.startsWith("```"))
    ?.replace(/^`(.*)`$/, "$1");
}

export function commitSubject(text: string): string {
  return oneLine(text, SUBJECT_LIMIT);
}

/** The commit that the work is on. */
export function baseOf({ progress }: Attempt): string {
  if (progress.task) return progress.task.head;
  throw new Error("a commit is wanted, and no work has been taken up");
}

/** The work, less any edits to files that are the user's and untracked. */
export async function workToCommit(attempt: Attempt): Promise<Change[]> {
  const untracked = await untrackedInWork(attempt);
  return (await attempt.work()).filter(({ path }) => !untracked.has(path));
}

/** The work alone, as a commit that is on no branch and has met no hook. */
export async function commitAside(attempt: Attempt): Promise<string> {
  const parent = baseOf(attempt);
  const tree = await treeWith(attempt, await workToCommit(attempt));
  const { top: cwd } = repositoryOf(attempt.track);
  return commitAsTrackloop({ cwd }, { tree, parent, message: "Work in progress" });
}

/** The base with these changes, in the user's repository. */
async function treeWith(attempt: Attempt, changes: Change[]): Promise<string> {
  const workspace = gitWorkspaceOf(attempt);
  const tree = await workspace.amend(baseOf(attempt), changes);
  await workspace.publish(tree, baseOf(attempt));
  return tree;
}

/**
 * Makes the candidate and runs the checks on it. The refusal is for work that cannot be committed.
 * How the checks fared is in the attempt's findings.
 */
export async function checkCandidate(
  attempt: Attempt,
  draft: CommitDraft,
  freshness: Freshness = "afresh",
): Promise<Refusal | undefined> {
  const { track, progress } = attempt;
  const refusal = await commitAndCheck(attempt, draft, freshness);
  const outputs = progress.checkOutputs;
  if (refusal || !track.paths.isIsolated || !outputs.edited || !redChecks(attempt)) return refusal;

  // The checks may fail for want of a file that they create, and that the agent has since edited.
  progress.checkOutputs = withEditedAsWork(outputs);
  const withThem = await commitAndCheck(attempt, draft, freshness);
  if (withThem || redChecks(attempt)) progress.checkOutputs = outputs;
  return withThem;
}

async function commitAndCheck(
  attempt: Attempt,
  draft: CommitDraft,
  freshness: Freshness,
): Promise<Refusal | undefined> {
  // A formatter among the checks changes the work, and so calls for a new candidate.
  for (const pass of ["first", "again"] as const) {
    const refusal = await makeCandidate(attempt, draft);
    if (refusal || (await checkOnce(attempt, freshness, pass))) return refusal;
  }
  const refusal = await makeCandidate(attempt, draft);
  if (!refusal && attempt.track.paths.isIsolated) await checkOnce(attempt, freshness, "again");
  return refusal;
}

/** Sets the attempt's candidate. If the work is as before, at most its message changes. */
export async function makeCandidate(
  attempt: Attempt,
  draft: CommitDraft,
): Promise<Refusal | undefined> {
  const { track, run, journal } = attempt;
  const earlier = await attempt.currentCandidate();
  if (earlier && earlier.message === draft.message) return undefined;
  const unfit = !earlier && (await runGates(attempt, [conflictMarkers, secrets, nestedFiles]));
  if (unfit) return unfit;

  const repository = repositoryOf(track);
  const base = baseOf(attempt);
  const tick = earlier?.tick ?? (await tickFor(attempt, draft));
  const work = await workToCommit(attempt);
  const proposed = earlier?.tree ?? (await treeWith(attempt, [...work, ...tick]));
  const asked = draft.message && `${draft.message}\n${attemptTrailer(journal)}`;
  const { branch, hooksInPlace } = track.paths.checkoutRecord ?? {};

  const outcome = await runCommitHooks(
    repository,
    { parent: base, branch, tree: proposed, message: asked, hasPassedPreCommit: !!earlier },
    checkContext(attempt),
    hooksInPlace ? undefined : () => attempt.judge,
  );
  await attempt.enforceGuard();
  if ("refused" in outcome) {
    if (hooksInPlace) await attempt.observe();
    return refusedByHook(outcome.refused);
  }

  const mayHaveWritten = outcome.tree !== proposed || (hooksInPlace && !earlier);
  const tree = mayHaveWritten
    ? await takeRewrites(attempt, proposed, outcome.tree, tick)
    : proposed;
  const commit = asked
    ? await commitAsUser(
        repository,
        { tree, parent: base, message: withTrailers(outcome.message ?? "", asked) },
        run.signal,
      ).catch(stopForPerson)
    : await commitAsTrackloop(
        { cwd: repository.top },
        { tree, parent: base, message: "Candidate" },
      );
  const workHash = await attempt.workHash();
  attempt.candidate = { base, commit, tree, tick, workHash, message: draft.message };
  return undefined;
}

function stopForPerson(error: unknown): never {
  if (!(error instanceof InputError)) throw error;
  throw needsPerson(`The work is kept, but ${error.message}`, `${error.remedy} Then resume.`);
}

async function tickFor(attempt: Attempt, { tick }: CommitDraft): Promise<Change[]> {
  if (!tick) return [];
  const { track } = attempt;
  const ticked = await tickedFiles(track.paths, repositoryOf(track), baseOf(attempt), tick);
  if (ticked.takesUsersEdits && !attempt.candidate) {
    const message = `  This task is not committed yet, so its commit takes ${tick.backlog.name} as you have it now.`;
    attempt.run.emit({ type: "notice", message });
  }
  return ticked.changes;
}

/**
 * A hook may format the work, or add a file that it generates. That becomes part of the work. What it
 * has staged of the user's own files does not. Returns the tree that results.
 */
async function takeRewrites(
  attempt: Attempt,
  proposed: string,
  rewritten: string,
  tick: Change[],
): Promise<string> {
  const { track, progress } = attempt;
  const workspace = gitWorkspaceOf(attempt);
  const outsideCommit = new Set(
    pathsOf([...(await workspace.changes(proposed, attempt.now)), ...tick]),
  );
  const provided = track.paths.checkoutRecord?.hooksInPlace
    ? []
    : readPrepared(attempt.judge.checkout).provided;
  const taken = (await workspace.changes(proposed, rewritten)).filter(
    ({ path }) =>
      !outsideCommit.has(path) &&
      !isOwnPath(track.project, path) &&
      !provided.some((entry) => `${workspace.fromTop(path)}/`.startsWith(`${entry}/`)),
  );

  const work = await attempt.work();
  attempt.settleChecks();
  await writeChanges(workspace, rewritten, taken);
  const written = await attempt.observe();
  const outputs = afterAgent(progress.checkOutputs, taken);
  progress.checkOutputs = afterChecks(track.project, outputs, written, [...work, ...taken]);
  return treeWith(attempt, [...taken, ...(await workToCommit(attempt)), ...tick]);
}

/** Recovery and reports find a commit by its trailers, so a hook may not remove them. */
function withTrailers(message: string, asked: string): string {
  const lost = (asked.match(/^Trackloop-\w+: .*$/gm) ?? []).filter(
    (line) => !message.includes(line),
  );
  return lost.length > 0 ? paragraphs(message, lost.join("\n")) : message;
}

function refusedByHook(result: CheckResult): Refusal {
  const reason = paragraphs(
    `The repository's hooks refused the commit: the ${result.check.name} ${resultInWords(result)}.`,
    fenced(excerptOf(result) || "(it printed nothing)"),
  );
  return { category: "commit_refused", reason };
}

function conflictMarkers({ track, progress }: Attempt): Refusal | undefined {
  const { top } = agentsRepositoryOf(track);
  const marked = (progress.task?.conflicts ?? []).filter((path) =>
    /^(<{7}|>{7}) /m.test(readClipped(join(top, path), 16 * MIB)),
  );
  if (marked.length === 0) return undefined;
  const names = marked.map((path) => relative(track.paths.checkout.root, join(top, path)));
  return {
    category: "conflict",
    reason: `These files still hold conflict markers: ${shortList(names)}.`,
  };
}

async function secrets(attempt: Attempt): Promise<Refusal | undefined> {
  const { project, paths } = attempt.track;
  const places = await newSecrets({
    projectRoot: project.root,
    checkoutRoot: paths.checkout.root,
    base: baseOf(attempt),
    changes: await attempt.work(),
  });
  if (places.length === 0) return undefined;
  return {
    category: "secret",
    reason: `The change holds what looks like a secret, at ${shortList(places)}. Read it from the environment, or use an obvious dummy.`,
  };
}

async function nestedFiles(attempt: Attempt): Promise<Refusal | undefined> {
  const nested = pathsOf(await attempt.work()).filter((path) =>
    isInNestedRepository(attempt.track, path),
  );
  if (nested.length === 0) return undefined;
  return {
    category: "commit_refused",
    reason: `These files are in another git repository, so this one's commit cannot hold them: ${shortList(nested)}.`,
  };
}
