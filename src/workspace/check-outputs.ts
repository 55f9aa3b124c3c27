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

/**
 * Whether the path is under an entry of `spared`: the paths that never count as the agent's work.
 */
export function isExemptPath(path: string, { spared = [] }: CheckOutputs): boolean {
  return spared.some((entry) => path === entry || path.startsWith(`${entry}/`));
}

/** Updates the outputs after an agent call. A rewritten file that the agent edits is work again. */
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

/**
 * Records the files that the checks wrote. Files in `work` stay the agent's, even if reformatted.
 */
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

/** A new file that changes again in a second run of the checks is a log, not formatted work. */
export function afterSecondPass(
  outputs: CheckOutputs,
  changes: Change[],
  work: Change[],
): CheckOutputs {
  const changedAgain = new Set(pathsOf(changes));
  const logs = work.filter(({ path, before }) => !before && changedAgain.has(path));
  return { ...outputs, created: [...outputs.created, ...pathsOf(logs)] };
}
