import type { CheckOutputs } from "../store/progress.ts";
import { isOwnPath, type Project } from "../store/project.ts";
import { type Change, pathsOf } from "./change.ts";

// Tells the agent's work from what checks write, such as a coverage report or a formatter's output.

/** The changes that count as work. */
export function workIn(project: Project, changes: Change[], outputs: CheckOutputs): Change[] {
  const excluded = new Set([...outputs.created, ...outputs.rewritten]);
  return changes.filter(
    ({ path }) => !isOwnPath(project, path) && !excluded.has(path) && !isExemptPath(path, outputs),
  );
}

export function isExemptPath(path: string, { spared = [] }: CheckOutputs): boolean {
  return spared.some((entry) => path === entry || path.startsWith(`${entry}/`));
}

/** A file that checks only rewrote is the agent's again once it edits it. */
export function afterAgent(outputs: CheckOutputs, changes: Change[]): CheckOutputs {
  const edited = new Set(pathsOf(changes));
  const created = outputs.created.filter(
    (path) => edited.has(path) || outputs.edited?.includes(path),
  );
  return {
    ...outputs,
    rewritten: outputs.rewritten.filter((path) => !edited.has(path)),
    edited: created.length > 0 ? created : undefined,
  };
}

/** Counts as work the files that checks created and the agent edited, such as a first lockfile. */
export function withEditedAsWork(outputs: CheckOutputs): CheckOutputs {
  const { created, edited = [], adopted = [] } = outputs;
  return {
    ...outputs,
    created: created.filter((path) => !edited.includes(path)),
    edited: undefined,
    adopted: [...adopted, ...edited],
  };
}

/** `work` is what the agent has changed so far, which stays its own when a check reformats it. */
export function afterChecks(
  project: Project,
  outputs: CheckOutputs,
  changes: Change[],
  work: Change[],
): CheckOutputs {
  const agents = new Set(pathsOf(work));
  const written = workIn(project, changes, outputs).filter(({ path }) => !agents.has(path));
  return {
    ...outputs,
    created: [...outputs.created, ...pathsOf(written.filter((change) => !change.before))],
    rewritten: [...outputs.rewritten, ...pathsOf(written.filter((change) => change.before))],
  };
}

/** A formatter settles after one pass. A new file that changes at every pass is a check's log. */
export function afterSecondPass(
  outputs: CheckOutputs,
  changes: Change[],
  work: Change[],
): CheckOutputs {
  const changedAgain = new Set(pathsOf(changes));
  const logs = work.filter(({ path, before }) => !before && changedAgain.has(path));
  return { ...outputs, created: [...outputs.created, ...pathsOf(logs)] };
}
