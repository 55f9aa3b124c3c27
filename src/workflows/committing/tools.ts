import type { Attempt } from "../../attempt/attempt.ts";
import { Branch } from "./branch.ts";
import { Candidates } from "./candidates.ts";
import { CurrentTask } from "./current-task.ts";
import { Editor } from "./editor.ts";
import { Edits } from "./edits.ts";

/** An attempt's tools, with those that only the workflows that commit need. */
export interface CommitTools extends Attempt {
  current: CurrentTask;
  editor: Editor;
  edits: Edits;
  candidates: Candidates;
  branch: Branch;
}

export function commitTools(attempt: Attempt): CommitTools {
  const { track, work, guard, record, iteration, progress } = attempt;
  const current = new CurrentTask(track, work, progress);
  const editor = new Editor(attempt, current);
  const edits = new Edits(track, iteration, current, editor, work, guard, record, progress);
  const candidates = new Candidates(attempt, current);
  const branch = new Branch(attempt, current, candidates);
  return { ...attempt, current, editor, edits, candidates, branch };
}
