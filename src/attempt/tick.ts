// The tick that goes into a task's commit. The user may have other edits in the task file, staged
// or not, and those stay theirs.

import { type Backlog, parseBacklog, readBacklog, type Source } from "../backlog/backlog.ts";
import { checkpointBeside } from "../backlog/checkpoint.ts";
import { markDone } from "../backlog/marking.ts";
import type { TrackPaths } from "../store/paths.ts";
import { displayPath, type Repository } from "../store/project.ts";
import { InputError } from "../system/errors.ts";
import { followLinks, isFile } from "../system/files.ts";
import type { Change, Manifest, Version } from "../workspace/change.ts";
import { committedVersion, contentOf, pathInGit, storeAs } from "../workspace/committed-file.ts";
import { entriesOf } from "../workspace/landing/index-plan.ts";
import { currentTaskFile } from "./task-files.ts";

export interface Tick {
  /** The task file in the user's folder. */
  backlog: Source;
  /** If that file is one of a folder of tasks, the folder. */
  folder?: Source | undefined;
  task: string;
  joined?: string[] | undefined;
}

export interface TickedFiles {
  /** Empty if git does not track the task file. */
  changes: Change[];
  /** The task is only in the user's uncommitted text, so the commit takes all of that along. */
  takesUsersEdits: boolean;
}

export function today(): string {
  return new Date().toISOString().slice(0, 10);
}

/** How the task files differ from `base` in the task's commit. */
export async function tickedFiles(
  paths: TrackPaths,
  repository: Repository,
  base: string,
  tick: Tick,
): Promise<TickedFiles> {
  const source = currentTaskFile(paths, tick.backlog);
  const current = readBacklog(source);
  const marking = markDone(current, { ...tick, sha: null, date: today() });
  const changes: Change[] = [];
  const add = async (file: string, before: Version | undefined, bytes: Buffer): Promise<void> => {
    const after = await storeAs(repository, file, bytes, before);
    if (after !== before)
      changes.push({ path: displayPath(paths.project, followLinks(file)), before, after });
  };

  const file = tick.backlog.path;
  const isUsersFile = source.path === file;
  const version = await committedVersion(repository, base, file);
  const alone = version && isUsersFile && (await tickedAlone(repository, version, tick, current));
  if (version) await add(file, version, alone || withTick(current, tick));

  // A new .checkpoint.json is committed only if the task file beside it is tracked.
  if (marking.file !== source.path) {
    const checkpoint = checkpointBeside(file);
    const earlier = await committedVersion(repository, base, checkpoint);
    if (earlier || (version && !isFile(marking.file)))
      await add(checkpoint, earlier, marking.bytes);
  }
  return { changes, takesUsersEdits: isUsersFile && !!version && !alone };
}

function withTick(backlog: Backlog, { task, joined = [] }: Tick): Buffer {
  return backlog.ticked(backlog.format === "agents-md" ? [] : [task, ...joined]);
}

/** That version of the task file with only this tick added. Undefined if it lacks the task. */
async function tickedAlone(
  repository: Repository,
  version: Version,
  tick: Tick,
  current: Backlog,
): Promise<Buffer | undefined> {
  const { task } = tick;
  const backlog = { ...tick.backlog, format: current.format };
  const titleIn = ({ tasks }: Backlog): string | undefined =>
    tasks.find(({ id }) => id === task)?.title;
  try {
    const earlier = parseBacklog(await contentOf(repository, backlog.path, version), backlog);
    return titleIn(earlier) === titleIn(current) ? withTick(earlier, tick) : undefined;
  } catch (error) {
    if (error instanceof InputError) return undefined; // it held no tasks yet
    throw error;
  }
}

/** Where the user has staged edits to a task file: new index entries, with their edits and the tick. */
export async function stagedWithTick(
  paths: TrackPaths,
  repository: Repository,
  tick: Tick,
  changes: Change[],
): Promise<Manifest> {
  const staged: Manifest = {};
  for (const { path: fromRoot, before, after } of changes) {
    const path = pathInGit(repository, `${paths.project.root}/${fromRoot}`) ?? "";
    const entry = (await entriesOf({ cwd: repository.top }, [path]))[path];
    if (!entry || !after || [before, after, "conflict"].includes(entry)) continue;

    const { path: file } = tick.backlog;
    const isBacklog = path === pathInGit(repository, file);
    const current = readBacklog(currentTaskFile(paths, tick.backlog));
    const bytes = isBacklog && (await tickedAlone(repository, entry, tick, current));
    staged[path] = bytes ? await storeAs(repository, file, bytes, entry) : after;
  }
  return staged;
}
