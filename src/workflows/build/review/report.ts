import type { Run } from "../../../attempt/run.ts";
import {
  type CountedResult,
  headlineOf,
  type IterationResult,
  type Refusal,
} from "../../../attempt/workflow.ts";
import { answerFor } from "../../../store/approvals.ts";
import type { BuildState, Ending } from "../../../store/build-state.ts";
import { readGoal, type Track } from "../../../store/track.ts";
import { hashOf } from "../../../system/hash.ts";
import { bullets, oneLine, paragraphs } from "../../../system/text.ts";
import { failsTogether } from "../../committing/branch.ts";
import { commitSubject } from "../../committing/commit-message.ts";
import { dependenceOnLeftOut, stopForUntracked } from "../../committing/left-out.ts";
import { actionsToRun } from "../actions.ts";
import { trailerOf } from "../landed.ts";
import { askPerson, backToPlan, giveUp, goTo, MAX_ITERATES } from "../state.ts";
import { type Marked, markCriteria } from "./marks.ts";
import { failReview, type Reviewing } from "./reviewing.ts";
import { scorecardOf, tallyOf } from "./scorecard.ts";

/** The last sub-step: writes the scorecard, and commits the work or sends it to Iterate. */
export async function report(reviewing: Reviewing): Promise<IterationResult> {
  const { track, record, review, validator } = reviewing;
  const { results, refusal } = await validator.runAll();
  const marks = await markCriteria(reviewing, results);
  for (const { criterion, mark, evidence } of marks) {
    record.emit({ type: "criterion", id: criterion.id, text: criterion.text, mark, evidence });
  }
  record.findings.criteria = marks.map(({ criterion, mark, evidence }) => ({
    text: criterion.text,
    met: mark === "❓" ? undefined : mark === "✅",
    reason: evidence,
  }));

  const files = (): CountedResult["files"] => [
    { file: track.paths.scorecard, text: scorecardOf(reviewing, marks, results) },
  ];
  const fault =
    review.faults.length > 0 ? undefined : (refusal ?? (await lastFault(reviewing, marks)));
  if (fault?.question) return askPerson(reviewing, fault.question, { files: files() });
  if (fault) failReview(reviewing, "Report", fault);

  if (review.faults.length === 0) {
    const dependence = await dependenceOnLeftOut(reviewing, validator.checksAmong(results));
    if (dependence) throw stopForUntracked(dependence);
    const committed = await commitBuild(reviewing, marks, files());
    if ("counts" in committed) return committed;
    failReview(reviewing, "the commit", committed);
  }
  return afterFailure(reviewing, files());
}

async function lastFault(
  { track, run, work, guard, review }: Reviewing,
  marks: Marked[],
): Promise<Refusal | undefined> {
  const failed = marks.filter(({ mark }) => mark === "⚠️");
  if (failed.length > 0) {
    return {
      category: "checks_failed",
      reason: `These criteria are not met:\n${bullets(failed.map(({ criterion, evidence }) => `${criterion.text} ${evidence}`))}`,
    };
  }
  if ((await work.isEmpty()) && !review.wasAlreadyDone) {
    return {
      category: "no_output",
      reason: "Nothing was changed, and the critic did not find the goal already met.",
    };
  }
  return guard.tampering() ?? unverifiedFault(track, run, marks, await work.hash());
}

/** With --require-verified, a ❓ waits for a person. */
function unverifiedFault(
  track: Track,
  run: Run,
  marks: Marked[],
  workHash: string,
): Refusal | undefined {
  const evidence = marks
    .filter(({ mark }) => mark === "❓")
    .map((each) => `${each.criterion.text} ${each.evidence}`);
  const hash = hashOf(["unverified", workHash]);
  const answer = answerFor(track.meta, hash);
  if (evidence.length === 0 || answer === "approved" || (!answer && !run.requireVerified)) {
    return undefined;
  }

  const reason = `A person wants these criteria verified. Add tests that fail without the change:\n${bullets(evidence)}`;
  const question = "Review passed, but some criteria are unverified. Commit the work as it is?";
  return {
    category: "unverified",
    reason,
    question: answer ? undefined : { kind: "unverified", question, evidence, hash },
  };
}

async function commitBuild(
  reviewing: Reviewing,
  marks: Marked[],
  files: CountedResult["files"],
): Promise<CountedResult | Refusal> {
  const { track, iteration, work, record, branch, plan } = reviewing;
  const isEmpty = await work.isEmpty();
  const ending: Ending = {
    reason: marks.every(({ mark }) => mark === "✅") ? "completed" : "completed_unverified",
    detail: `${isEmpty ? "The goal was met already, so nothing is committed" : "The work is committed"}. Its criteria: ${tallyOf(marks)}.`,
  };

  // A copy, since the build moves on only if the commit is made.
  const state: BuildState = {
    ...reviewing.state,
    review: undefined,
    faults: [],
    ending,
    passedIn: iteration,
  };
  const result = goTo(
    { ...reviewing, state },
    actionsToRun(track, plan).length > 0 ? "act" : "learn",
    {
      files,
      acceptedBy: "critic",
      state: { task: undefined, build: state },
    },
  );
  if (!isEmpty) {
    const landed = await branch.land({
      name: "The build",
      draft: { message: commitMessage(reviewing, marks) },
      recheck: () => recheck(reviewing),
      result: () => result,
    });
    if ("refusal" in landed) return landed.refusal;
    state.commit = landed.sha;
    record.emit({ type: "commit", commit: landed.sha });
  }
  return result;
}

/**
 * Checks the work again after a rebase. The critic's approval carries over, and is not paid for
 * twice.
 */
async function recheck({ work, review, validator }: Reviewing): Promise<Refusal | undefined> {
  review.work = await work.hash();
  work.checkpoint();
  const { refusal } = await validator.runAll();
  return refusal && failsTogether(refusal);
}

function commitMessage({ track, state, plan }: Reviewing, marks: Marked[]): string {
  const subject = commitSubject(state.subject ?? readGoal(track).split("\n")[0] ?? "");
  return paragraphs(
    subject,
    subject !== plan.goal && oneLine(plan.goal, 2000),
    marks.map(({ mark, criterion }) => `${mark} ${oneLine(criterion.text)}`).join("\n"),
    trailerOf(track),
  );
}

async function afterFailure(
  reviewing: Reviewing,
  files: CountedResult["files"],
): Promise<CountedResult> {
  const { editor, edits, state, review } = reviewing;
  const refusal = review.faults[0] as Refusal;
  if (review.isWrongApproach) {
    state.done = [];
    // Undoing counts as an edit, so that after a crash the critic's verdict still stands.
    edits.begin("revert");
    await editor.abandon("the critic said REVERT");
    edits.end();
    state.review = undefined;
    return backToPlan(
      reviewing,
      {
        ...refusal,
        reason: `The plan was carried out, and all its work has been undone. ${refusal.reason}`,
      },
      { files },
    );
  }

  state.review = undefined;
  state.faults = review.faults.map(({ reason }) => reason);
  if (state.iterates < MAX_ITERATES) return goTo(reviewing, "iterate", { refusal, files });

  const detail = `Review still fails after ${MAX_ITERATES} rounds of Iterate. ${headlineOf(refusal.reason)}`;
  return giveUp(reviewing, { detail, resumeAt: "review" }, { refusal, files });
}
