import type { Attempt } from "../../attempt/attempt.ts";
import type { Freshness } from "../../attempt/checks.ts";
import { attemptTrailer } from "../../attempt/land.ts";
import { needsPerson } from "../../attempt/stop.ts";
import { type Tick, tickedFiles } from "../../attempt/tick.ts";
import type { Refusal } from "../../attempt/workflow.ts";
import { isOwnPath } from "../../store/project.ts";
import { InputError } from "../../system/errors.ts";
import { isWithin } from "../../system/files.ts";
import { fenced, paragraphs } from "../../system/text.ts";
import { readPrepared } from "../../verify/checkout/prepare.ts";
import { type CheckResult, excerptOf, resultInWords } from "../../verify/checks.ts";
import { runCommitHooks } from "../../verify/commit-hooks.ts";
import { type Change, pathsOf } from "../../workspace/change.ts";
import { afterAgent, afterChecks, withEditedAsWork } from "../../workspace/check-outputs.ts";
import { commitAsTrackloop, commitAsUser } from "../../workspace/commit.ts";
import { writeChanges } from "../../workspace/write-changes.ts";
import { redChecks } from "./baseline.ts";
import { withProof, withTrailers } from "./commit-message.ts";
import type { CurrentTask } from "./current-task.ts";
import { runGates } from "./gates/index.ts";
import { repositoryOf } from "./repository.ts";

/** What the commit has besides the work. */
export interface CommitDraft {
  /** A workflow that knows the message only after its review leaves it out until then. */
  message?: string;
  tick?: Tick;
}

/** Turns the work into a candidate commit, through the gates and the user's hooks, and checks it. */
export class Candidates {
  constructor(
    private readonly attempt: Attempt,
    private readonly current: CurrentTask,
  ) {}

  /**
   * Makes the candidate, and runs the checks on it. It returns a refusal only if the work cannot be
   * committed. How the checks fared is in `Checks.results`.
   */
  async check(draft: CommitDraft, freshness: Freshness = "afresh"): Promise<Refusal | undefined> {
    const { track, work, checks } = this.attempt;
    const isRed = (): boolean => redChecks(track, checks.results) !== undefined;
    const refusal = await this.makeAndCheck(draft, freshness);
    const outputs = work.checkOutputs;
    if (refusal || !track.paths.isIsolated || !outputs.edited || !isRed()) return refusal;

    // The checks may need a file that they once created and that the agent has since edited, such
    // as a first lockfile. Try again with those files in the commit.
    work.reclassify(withEditedAsWork);
    const withThem = await this.makeAndCheck(draft, freshness);
    if (withThem || isRed()) work.reclassify(() => outputs);
    return withThem;
  }

  /** A formatter among the checks changes the work, which then needs a new candidate. */
  private async makeAndCheck(
    draft: CommitDraft,
    freshness: Freshness,
  ): Promise<Refusal | undefined> {
    const { track, checks } = this.attempt;
    for (const pass of ["first", "again"] as const) {
      const refusal = await this.make(draft);
      if (refusal) return refusal;
      const { changedWork } = await checks.runOnce(freshness, pass);
      if (!changedWork) return undefined;
    }
    // The second pass took the checks' own logs out of the work. This candidate is without them.
    const refusal = await this.make(draft);
    if (!refusal && track.paths.isIsolated) await checks.runOnce(freshness, "again");
    return refusal;
  }

  /** Sets the work's candidate. If the work is unchanged, only the message may differ. */
  async make(draft: CommitDraft): Promise<Refusal | undefined> {
    const { current } = this;
    const { track, run, journal, work, checks, guard } = this.attempt;
    const { head: base, conflicts = [], proof = "unproved" } = current.state;
    const worded = draft.message && withProof(draft.message, proof);
    const earlier = await work.candidate();
    if (earlier && earlier.message === worded) return undefined;
    if (!earlier) {
      const { root } = track.paths.checkout;
      const refusal = await runGates({
        track,
        root,
        base,
        conflicts,
        changes: await work.changes(),
      });
      if (refusal) return refusal;
    }

    const repository = repositoryOf(track);
    const tick = earlier?.tick ?? (await this.tickFor(draft));
    const proposed =
      earlier?.tree ?? (await current.treeWith([...(await current.changesToCommit()), ...tick]));
    const message = worded && `${worded}\n${attemptTrailer(journal)}`;
    const { branch, hooksInPlace } = track.paths.checkoutRecord ?? {};

    const outcome = await runCommitHooks(
      repository,
      { parent: base, branch, tree: proposed, message: message, hasPassedPreCommit: !!earlier },
      checks.context(),
      hooksInPlace ? undefined : () => checks.judge,
    );
    await guard.enforce();
    if ("refused" in outcome) {
      if (hooksInPlace) await work.observe();
      return refusedByHook(outcome.refused);
    }

    const mayHaveWritten = outcome.tree !== proposed || (hooksInPlace && !earlier);
    const tree = mayHaveWritten
      ? await this.takeHooksChanges(proposed, outcome.tree, tick)
      : proposed;
    const commit = message
      ? await commitAsUser(
          repository,
          { tree, parent: base, message: withTrailers(outcome.message ?? "", message) },
          run.signal,
        ).catch(stopForPerson)
      : await commitAsTrackloop(
          { cwd: repository.top },
          { tree, parent: base, message: "Candidate" },
        );
    const workHash = await work.hash();
    work.lastCandidate = { base, commit, tree, tick, workHash, message: worded };
    return undefined;
  }

  private async tickFor({ tick }: CommitDraft): Promise<Change[]> {
    if (!tick) return [];
    const { track, work, record } = this.attempt;
    const ticked = await tickedFiles(
      track.paths,
      repositoryOf(track),
      this.current.state.head,
      tick,
    );
    if (ticked.takesUsersEdits && !work.lastCandidate) {
      record.notice(
        `  You have not committed this task's entry in ${tick.backlog.name}, so its commit takes that file as you have it now.`,
      );
    }
    return ticked.changes;
  }

  /**
   * A hook may format the work, or add a file that it generates. That becomes part of the work, but
   * the user's own files that it has staged do not. Returns the resulting tree.
   */
  private async takeHooksChanges(
    proposed: string,
    rewritten: string,
    tick: Change[],
  ): Promise<string> {
    const { track, work, checks } = this.attempt;
    const { git } = work;
    const outsideCommit = new Set(pathsOf([...(await git.changes(proposed, work.now)), ...tick]));
    const provided = track.paths.checkoutRecord?.hooksInPlace
      ? []
      : readPrepared(checks.judge.checkout).provided;
    const taken = (await git.changes(proposed, rewritten)).filter(
      ({ path }) =>
        !outsideCommit.has(path) &&
        !isOwnPath(track.project, path) &&
        !isWithin(provided, git.fromTop(path)),
    );

    const asWork = [...(await work.changes()), ...taken];
    work.prepareToEdit();
    await writeChanges(git, rewritten, taken);
    const written = await work.observe();
    work.reclassify((outputs) =>
      afterChecks(track.project, afterAgent(outputs, taken), written, asWork),
    );
    return this.current.treeWith([...taken, ...(await this.current.changesToCommit()), ...tick]);
  }
}

/** Signing can fail in the middle of a run, as when a key expires. The work is not at fault. */
function stopForPerson(error: unknown): never {
  if (!(error instanceof InputError)) throw error;
  throw needsPerson(`The work is kept, but ${error.message}`, `${error.remedy} Then resume.`);
}

function refusedByHook(result: CheckResult): Refusal {
  const reason = paragraphs(
    `The repository's hooks refused the commit: the ${result.check.name} ${resultInWords(result)}.`,
    fenced(excerptOf(result) || "(it printed nothing)"),
  );
  return { category: "commit_refused", reason };
}
