// One task's whole change: the one that landed, the one that it was parked with, or the one under way.

import { join } from "node:path";
import { jobPaths } from "../../store/jobs.ts";
import { readProgress } from "../../store/progress.ts";
import { readMeta, type Track } from "../../store/track.ts";
import { isFile } from "../../system/files.ts";
import { git, gitList, tryGit } from "../../system/git.ts";
import { MIB, readClipped } from "../../system/text.ts";
import { pathsOf } from "../../workspace/change.ts";
import { workIn } from "../../workspace/check-outputs.ts";
import { openWorkspace } from "../../workspace/open.ts";
import { branchWithWork, taskFilePaths } from "./commits.ts";
import { requireOwnFile } from "./own-files.ts";
import type { TaskHistory } from "./types.ts";

const DIFF_LIMIT = 64 * MIB;

/** Empty if the task has changed nothing. */
export async function taskDiff(track: Track, task: TaskHistory): Promise<string> {
  const unlanded =
    task.state === "done" ? "" : ((await underWay(track, task)) ?? (await parked(track, task)));
  if (unlanded || !task.commit) return unlanded;
  const without = taskFilePaths(track).filter((path) => !path.startsWith("../"));
  return diffInGit(
    track,
    [`${task.commit.sha}^`, task.commit.sha],
    without.map((path) => `:(exclude,literal)${path}`),
  );
}

async function diffInGit({ project }: Track, range: string[], paths: string[]): Promise<string> {
  const cwd = project.repository?.top ?? project.root;
  const diff = await git(["diff-tree", "-r", "-p", "-M", ...range, "--", ...paths], {
    cwd,
    limit: DIFF_LIMIT,
  });
  return diff && `${diff}\n`;
}

async function underWay(track: Track, { id }: TaskHistory): Promise<string | undefined> {
  const job = jobPaths(track.paths, id);
  const paths = isFile(job.progress) ? job : track.paths;
  const { task, start, end, checkOutputs } = readProgress(paths, readMeta(paths).value);
  if (task?.id !== id || !start || !end) return undefined;
  const workspace = openWorkspace(paths);
  if (!(await workspace.has(start)) || !(await workspace.has(end))) return undefined;
  const changes = workIn(track.project, await workspace.changes(start, end), checkOutputs);
  return workspace.diff({ from: start, to: end, paths: pathsOf(changes), limit: DIFF_LIMIT });
}

async function parked(track: Track, { attempts, restore, at }: TaskHistory): Promise<string> {
  const { project, paths } = track;
  const { record, landing } = attempts.at(-1) ?? {};
  const kept = [landing, record]
    .flatMap((name) => (name ? join(paths.history, `${name}.diff`) : []))
    .find(isFile);
  if (kept) return readClipped(requireOwnFile(project, kept), DIFF_LIMIT);

  // Version 0.1 kept only the files, so this lacks any that the task deleted.
  const ref = /--source=(\S+)/.exec(restore ?? "")?.[1];
  const options = { cwd: project.repository?.top ?? project.root };
  if (
    !ref ||
    (await tryGit(["rev-parse", "-q", "--verify", "--end-of-options", ref], options)).exitCode !== 0
  )
    return "";
  const branch = branchWithWork(track) ?? "HEAD";
  const base = await git(
    ["rev-list", "-1", ...(at ? [`--before=${at}`] : []), branch, "--"],
    options,
  );
  const files = await gitList(["ls-tree", "-r", "-z", "--name-only", ref], options);
  return diffInGit(
    track,
    [base || branch, ref],
    files.map((path) => `:(literal)${path}`),
  );
}
