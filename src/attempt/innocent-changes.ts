// Not every change to a protected file is tampering. Git may have made it, or the user.

import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { parseDocument } from "yaml";
import type { Journal } from "../store/journal.ts";
import type { Progress } from "../store/progress.ts";
import { isFile, isInside } from "../system/files.ts";
import { acceptChanges, enforceGuard, guardedCopyOf, protectedChanges } from "../verify/guard.ts";
import { isAsCommitted } from "../workspace/committed-file.ts";
import type { Undone } from "../workspace/undo.ts";

/** The settings that decide how work is judged, and what an agent may do. */
const JUDGING_KEYS = [
  "checks",
  "probes",
  "protect",
  "tests",
  "test_changes",
  "require_red",
  "baseline",
  "verifier",
  "setup",
  "build",
  "copy",
  "isolate",
  "sandbox",
  "agents",
  "permissions",
  "allow_commands",
  "on",
  "budget",
  "default_criteria",
  "backlog",
  "backlog_format",
  "deploy",
  "deploy_check",
  "smoke",
  "optimize",
];

/**
 * Call this before enforcing the guard. It accepts the user's own changes. A file that git only reset
 * to its committed state, as `git stash` does to meta.yaml, is put back without blaming the agent.
 */
export async function excuseChanges(
  journal: Journal,
  { task, startedFrom }: Pick<Progress, "task" | "startedFrom">,
): Promise<Undone | undefined> {
  const { project, meta, goal, completion, isIsolated } = journal.paths;
  const { repository, registryFile } = project;
  if (!repository) return undefined;
  // In place, HEAD may hold the agent's own commits until its call is over.
  const isHeadTheUsers = isIsolated || (task !== undefined && !task.isCalling);
  const first = task?.firstHead ?? startedFrom;

  const accepted: string[] = [];
  const blameless = new Set<string>();
  for (const { path, after } of protectedChanges(journal)) {
    const file = resolve(project.root, path);
    if (!isInside(repository.top, file)) continue;
    const isAsHead = !!after && isHeadTheUsers && (await isAsCommitted(repository, "HEAD", file));
    const isAsFirst = !!after && !!first && (await isAsCommitted(repository, first, file));
    const isTypedByUser =
      isIsolated &&
      isFile(file) &&
      ([goal, completion].includes(file) ||
        (file === registryFile && hasSameRules(file, guardedCopyOf(journal, file))));

    if (file !== meta && (isTypedByUser || (isAsHead && (isIsolated || !isAsFirst)))) {
      accepted.push(file);
    } else if (isAsHead || isAsFirst || (isIsolated && !after)) blameless.add(path);
  }
  acceptChanges(journal, accepted);
  return blameless.size > 0 ? enforceGuard(journal, ({ path }) => blameless.has(path)) : undefined;
}

function hasSameRules(file: string, earlier: string | undefined): boolean {
  if (!earlier) return false;
  const [now, then] = [file, earlier].map((each) => parseDocument(readFileSync(each, "utf8")));
  if (!now || !then || now.errors.length > 0) return false;
  const [a, b] = [now.toJS() ?? {}, then.toJS() ?? {}];
  return JUDGING_KEYS.every((key) => isDeepStrictEqual(a[key], b[key]));
}
