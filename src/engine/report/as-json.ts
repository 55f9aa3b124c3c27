// The report and the task history, with the names that `--json` promises.

import type { TaskHistory } from "../history/types.ts";
import type { Report } from "./report.ts";

export function taskAsJson(task: TaskHistory): object {
  const { track, id, title, group, reason, restore, commit, findings } = task;
  return {
    ...{ track, id, title, state: group, reason, restore, findings },
    question: task.question?.question,
    commit: commit?.sha ?? null,
    size: commit && { files: commit.paths.length, added: commit.added, removed: commit.removed },
    proof: task.proof ?? null,
    dropped_by: task.droppedBy,
    cost_usd: task.usd,
    duration_ms: Math.round(task.seconds * 1000),
    attempts: task.attempts.map(({ record, at, result, reason: why, decision, checks, usd }) => ({
      ...{ record, at, result, reason: why, verdict: decision, cost_usd: usd },
      checks: { passed: checks.good, of: checks.of },
    })),
  };
}

export function reportAsJson(report: Report): object {
  const { since, tracks, questions, parked, landed, skipped, open } = report;
  return {
    ...{ since, tracks },
    questions: questions.map(({ hash: _hash, proposal: _proposal, ...question }) => question),
    parked: parked.map((task) => ({ ...taskAsJson(task), command: task.command })),
    landed: landed.map(taskAsJson),
    skipped: skipped.map(taskAsJson),
    open: open.map(taskAsJson),
    duration_ms: report.durationMs,
    cost_usd: report.usd,
  };
}
