import type { Attempt } from "../../../attempt/attempt.ts";
import { tamperingIn } from "../../../attempt/claim.ts";
import type { AfterLanding } from "../../../attempt/land.ts";
import {
  type CountedResult,
  headlineOf,
  type IterationResult,
  type Refusal,
} from "../../../attempt/workflow.ts";
import { answerFor } from "../../../store/approvals.ts";
import type { BuildState, Ending } from "../../../store/build-state.ts";
import { readGoal } from "../../../store/track.ts";
import { hashOf } from "../../../system/hash.ts";
import { bullets, oneLine, paragraphs } from "../../../system/text.ts";
import { abandon } from "../../committing/abandon.ts";
import { commitSubject } from "../../committing/candidate.ts";
import { failsTogether, landWork } from "../../committing/land-work.ts";
import { dependenceOnLeftOut, stopForUntracked } from "../../committing/left-out.ts";
import { actionsToRun } from "../actions.ts";
import { trailerOf } from "../landed.ts";
import { askPerson, backToPlan, giveUp, goTo, MOST_ITERATES } from "../state.ts";
import { type Marked, markCriteria } from "./marks.ts";
import { failReview, type Reviewing } from "./reviewing.ts";
import { scorecardOf, tallyOf } from "./scorecard.ts";

/** The last sub-step: writes the scorecard, and commits the work or sends it to Iterate. */
export async function report(reviewing: Reviewing): Promise<IterationResult> {
  const { attempt, review, validator } = reviewing;
  const { results, refusal } = await validator.runAll();
  const marks = await markCriteria(reviewing, results);
  for (const { criterion, mark, evidence } of marks) {
    attempt.run.emit({ type: "criterion", id: criterion.id, text: criterion.text, mark, evidence });
  }
  attempt.findings.criteria = marks.map(({ criterion, mark, evidence }) => ({
    text: criterion.text,
    met: mark === "❓" ? undefined : mark === "✅",
    reason: evidence,
  }));

  const files = (): CountedResult["files"] => [
    { file: attempt.track.paths.scorecard, text: scorecardOf(reviewing, marks, results) },
  ];
  const fault =
    review.faults.length > 0 ? undefined : (refusal ?? (await lastFault(reviewing, marks)));
  if (fault?.question) return askPerson(reviewing, fault.question, { files: files() });
  if (fault) failReview(reviewing, "Report", fault);

  if (review.faults.length === 0) {
    const dependence = await dependenceOnLeftOut(attempt, validator.checksAmong(results));
    if (dependence) throw stopForUntracked(dependence);
    const committed = await commitBuild(reviewing, marks, files());
    if ("counts" in committed) return committed;
    failReview(reviewing, "the commit", committed);
  }
  return afterFailure(reviewing, files());
}

async function lastFault(
  { attempt, review }: Reviewing,
  marks: Marked[],
): Promise<Refusal | undefined> {
  const failed = marks.filter(({ mark }) => mark === "⚠️");
  if (failed.length > 0) {
    return {
      category: "checks_failed",
      reason: `These criteria are not met:\n${bullets(failed.map(({ criterion, evidence }) => `${criterion.text} ${evidence}`))}`,
    };
  }
  if ((await attempt.work()).length === 0 && !review.wasAlreadyDone) {
    return {
      category: "no_output",
      reason: "Nothing was changed, and the critic did not find the goal already met.",
    };
  }
  return tamperingIn(attempt) ?? (await unverifiedFault(attempt, marks));
}

/** With --require-verified, a ❓ waits for a person. */
async function unverifiedFault(attempt: Attempt, marks: Marked[]): Promise<Refusal | undefined> {
  const evidence = marks
    .filter(({ mark }) => mark === "❓")
    .map((each) => `${each.criterion.text} ${each.evidence}`);
  const hash = hashOf(["unverified", await attempt.workHash()]);
  const answer = answerFor(attempt.track.meta, hash);
  if (evidence.length === 0 || answer === "approved" || (!answer && !attempt.run.requireVerified)) {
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
  const { attempt, plan } = reviewing;
  const { track } = attempt;
  const isEmpty = (await attempt.work()).length === 0;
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
    passedIn: attempt.iteration,
  };
  const result = goTo({ attempt, state }, actionsToRun(track, plan).length > 0 ? "act" : "learn", {
    files,
    acceptedBy: "critic",
  });
  const outcome = (): AfterLanding => ({
    result,
    progress: { ...attempt.progress, task: undefined, build: state },
  });
  if (!isEmpty) {
    const landed = await landWork(attempt, {
      name: "The build",
      draft: { message: commitMessage(reviewing, marks) },
      recheck: () => recheck(reviewing),
      outcome,
    });
    if ("refusal" in landed) return landed.refusal;
    state.commit = landed.sha;
    attempt.run.emit({ type: "commit", commit: landed.sha });
  }
  Object.assign(attempt.progress, outcome().progress);
  return result;
}

/** After a rebase. The review stands for the rebased work, so that no call is paid for twice. */
async function recheck({ attempt, review, validator }: Reviewing): Promise<Refusal | undefined> {
  review.work = await attempt.workHash();
  attempt.checkpoint();
  const { refusal } = await validator.runAll();
  return refusal && failsTogether(refusal);
}

function commitMessage({ attempt, state, plan }: Reviewing, marks: Marked[]): string {
  const subject = commitSubject(state.subject ?? readGoal(attempt.track).split("\n")[0] ?? "");
  return paragraphs(
    subject,
    subject !== plan.goal && oneLine(plan.goal, 2000),
    marks.map(({ mark, criterion }) => `${mark} ${oneLine(criterion.text)}`).join("\n"),
    trailerOf(attempt.track),
  );
}

async function afterFailure(
  reviewing: Reviewing,
  files: CountedResult["files"],
): Promise<CountedResult> {
  const { attempt, state, review } = reviewing;
  const refusal = review.faults[0] as Refusal;
  if (review.isWrongApproach) {
    state.done = [];
    // As an edit under way, so that after a crash the verdict still stands.
    attempt.progress.editing = { name: "revert", from: attempt.now, start: attempt.start };
    await abandon(attempt, "the critic said REVERT");
    attempt.progress.editing = undefined;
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
  if (state.iterates < MOST_ITERATES) return goTo(reviewing, "iterate", { refusal, files });

  const detail = `Review still fails after ${MOST_ITERATES} rounds of Iterate. ${headlineOf(refusal.reason)}`;
  return giveUp(reviewing, { detail, resumeAt: "review" }, { refusal, files });
}
