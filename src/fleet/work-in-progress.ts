// The work-in-progress ref has what the next iteration needs, but the branch must not contain. It
// points to one commit, whose parent is the branch's tip and whose tree holds:
//   work/       the working tree, with what nobody has reviewed yet
//   state/      the track's private files
//   snapshots/  the trees that those files refer to, such as the starting code

import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { basename, join, relative } from "node:path";
import {
  iterationSnapshotFile,
  readWholeIterationSnapshot,
  sharesTranscript,
} from "../store/iteration-snapshots.ts";
import type { TrackPaths } from "../store/paths.ts";
import type { Progress } from "../store/progress.ts";
import { InputError } from "../system/errors.ts";
import {
  makeFolder,
  readJson,
  remove,
  walkFiles,
  writeJson,
  writeUnflushed,
} from "../system/files.ts";
import { type GitOptions, git, NO_HOOKS, tryGit } from "../system/git.ts";
import { makeTemporaryFolder } from "../system/process/temporary.ts";
import { oneLine } from "../system/text.ts";
import { commitAsTrackloop } from "../workspace/commit.ts";
import type { GitWorkspace } from "../workspace/git-workspace.ts";

/** The state files to push. Locks, journals and copies of ignored files stay on their machine. */
const PUSHED_STATE = [
  "progress.json",
  "steps.jsonl",
  "finished-calls.json",
  "discovered.json",
  "notes",
  "inbox",
  "moments", // the iteration snapshots
];

const OBJECT_ID = /(?<=")(?:[0-9a-f]{40}|[0-9a-f]{64})(?=")/g;

/** Creates the work-in-progress commit in the workspace's own object store, and returns its id. */
export async function packWorkInProgress(
  paths: TrackPaths,
  workspace: GitWorkspace,
  { head, work }: { head: string; work: string },
): Promise<string> {
  const folder = makeTemporaryFolder("work-in-progress");
  const env = {
    GIT_OBJECT_DIRECTORY: workspace.objectsFolder,
    GIT_INDEX_FILE: join(folder, "index"),
  };
  const run = (args: string[], lines: string[] = []): Promise<string> =>
    git(args, {
      cwd: workspace.repository.top,
      config: [NO_HOOKS, "core.splitIndex=false"],
      env,
      input: lines.map((line) => `${line}\n`).join(""),
    });
  const treeOf = (trees: [name: string, id: string][]): Promise<string> =>
    run(
      ["mktree"],
      trees.map(([name, id]) => `040000 tree ${id}\t${name}`),
    );

  const files = PUSHED_STATE.flatMap((name) => walkFiles(join(paths.state, name)));
  const sources = files.map((file) => selfContained(paths, file, folder));
  const blobs = (await run(["hash-object", "-w", "--no-filters", "--stdin-paths"], sources)).split(
    "\n",
  );
  await run(
    ["update-index", "--add", "--index-info"],
    files.map((file, at) => `100644 ${blobs[at]}\t${relative(paths.state, file)}`),
  );

  // Snapshot ids are found by pattern, so that a workflow can store a new one without listing it
  // here.
  const named = new Set(files.flatMap((file) => readFileSync(file, "utf8").match(OBJECT_ID) ?? []));
  const kinds = await run(["cat-file", "--batch-check=%(objectname) %(objecttype)"], [...named]);
  const snapshots = kinds.match(/^\w+(?= tree$)/gm) ?? [];

  const tree = await treeOf([
    ["work", work],
    ["state", await run(["write-tree"])],
    ["snapshots", await treeOf(snapshots.map((id) => [id, id]))],
  ]);
  remove(folder);
  // The random id makes each commit unique, so that a worker never mistakes another's push for its
  // own.
  const message = `Unreviewed work and private state of ${paths.id}\n\n${randomUUID()}`;
  return commitAsTrackloop({ cwd: workspace.repository.top, env }, { tree, parent: head, message });
}

/** An iteration snapshot may refer to a transcript, which is not pushed, so send a full copy. */
function selfContained(paths: TrackPaths, file: string, scratchFolder: string): string {
  const iteration = Number(basename(file, ".json"));
  if (file !== iterationSnapshotFile(paths, iteration) || !sharesTranscript(paths, iteration))
    return file;
  const copy = join(scratchFolder, basename(file));
  writeUnflushed(copy, JSON.stringify(readWholeIterationSnapshot(paths, iteration)));
  return copy;
}

/** Restores unfinished work into a clean checkout, merging it with commits added since. */
export async function unpackWork(top: string, commit: string): Promise<void> {
  const options = { cwd: top, config: [NO_HOOKS] };
  const merge = ["read-tree", "-m", "-u", "--aggressive", `${commit}^`, "HEAD", `${commit}:work`];
  await git(merge, options);
  const conflicts = (await tryGit(["diff", "--name-only", "--diff-filter=U"], options)).stdout;
  if (conflicts) {
    throw new InputError(
      `commits were pushed to the track's branch that change its unfinished work: ${oneLine(conflicts)}`,
      "Revert them there. To edit those files, do so in a checkout from `./loop collect`.",
    );
  }
  await git(["reset", "-q"], options);
}

export async function unpackState(paths: TrackPaths, top: string, commit: string): Promise<void> {
  const folder = makeTemporaryFolder("work-in-progress");
  const options: GitOptions = {
    cwd: top,
    config: [NO_HOOKS, "core.autocrlf=false", "core.splitIndex=false"],
    env: { GIT_INDEX_FILE: join(folder, "index") },
  };
  makeFolder(paths.state);
  await git(
    [`--work-tree=${paths.state}`, "read-tree", "--reset", "-u", `${commit}:state`],
    options,
  );
  remove(folder);

  const progress = readJson<Progress>(paths.progress);
  if (!progress?.task) return;
  // `ignoredFiles` refers to copies on another machine. On this one, `setup` creates the ignored
  // files.
  writeJson(paths.progress, { ...progress, task: { ...progress.task, ignoredFiles: {} } });
}
