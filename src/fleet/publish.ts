// Pushes a track to the remote: its state to the branch, and the rest to the work-in-progress ref.

import { join } from "node:path";
import { readEvents } from "../store/bus.ts";
import { isOwnPath, learningsFolder } from "../store/project.ts";
import { overridesFolder } from "../store/templates.ts";
import type { Track } from "../store/track.ts";
import { MachineError } from "../system/errors.ts";
import { isInside, lstatIfPresent, writeAtomic } from "../system/files.ts";
import { git, NO_HOOKS, tryGit } from "../system/git.ts";
import { backlogFiles } from "../workflows/tasks/backlog-file.ts";
import { positionOf, stagedPaths } from "../workspace/branch.ts";
import { commitAsTrackloop } from "../workspace/commit.ts";
import { GitWorkspace } from "../workspace/git-workspace.ts";
import { landCommit } from "../workspace/landing/landing.ts";
import { SAVED_REFS } from "../workspace/save.ts";
import { type Checkout, eventsFile, parkedRefsOf, trackIn } from "./checkout.ts";
import { pushWithLease, type Refs } from "./remote.ts";
import { refuseSecrets, refuseSecretsInSaved } from "./secrets.ts";
import { packWorkInProgress } from "./work-in-progress.ts";

export function workspaceOf({ paths, repository }: Checkout): GitWorkspace {
  return new GitWorkspace(paths.project, repository, paths.snapshots);
}

/** The files besides the track's folder that go into a state commit. None is the agent's work. */
export function sharedFiles(track: Track): string[] {
  const { project, settings } = track;
  return [
    project.registryFile,
    join(project.tracksFolder, ".gitignore"),
    overridesFolder(project),
    ...learnedFolders(track),
    ...(settings.workflow === "tasks" ? backlogFiles(track) : []),
  ].filter((path) => isInside(project.repository?.top ?? project.root, path));
}

function learnedFolders({ project }: Track): string[] {
  const inLoopFolder = ["memory", "skills"].map((name) => join(project.loopFolder, name));
  return [...inLoopFolder, learningsFolder(project)];
}

/** The shared files that exist. Git-ignored memory stays local, since tracks run without it. */
export async function filesToSend(track: Track): Promise<string[]> {
  const { stdout } = await tryGit(["check-ignore", "-z", "--stdin"], {
    cwd: track.project.root,
    input: learnedFolders(track).join("\0"),
  });
  const ignored = stdout.split("\0");
  return sharedFiles(track).filter((path) => lstatIfPresent(path) && !ignored.includes(path));
}

/** Returns the remote's new refs, or undefined if someone else pushed first. */
export async function publish(checkout: Checkout, subject: string): Promise<Refs | undefined> {
  const { remote, repository, paths, lease } = checkout;
  const track = trackIn(checkout);
  const workspace = workspaceOf(checkout);
  const now = await workspace.snapshot();
  await refuseSecrets(workspace, now);

  const head = await commitState(checkout, track, subject);
  const unreviewed = (await workspace.changes(head, now)).filter(
    ({ path }) => !isOwnPath(paths.project, path),
  );
  // Start from the new HEAD: a git-ignored backlog is committed there, but is not in the snapshot.
  const shared = sharedFiles(track);
  const work = await workspace.amend(
    head,
    unreviewed.filter(({ path }) => !shared.includes(join(paths.project.root, path))),
  );
  const tips = {
    branch: head,
    workInProgressRef: await packWorkInProgress(paths, workspace, { head, work }),
  };
  const isPushed = await pushWithLease({
    remote,
    lease,
    tips,
    id: paths.id,
    extra: await parkedWork(checkout, track),
    cwd: repository.top,
    env: { GIT_OBJECT_DIRECTORY: workspace.objectsFolder },
  });
  return isPushed ? tips : undefined;
}

/** Commits what is staged, if anything is, without hooks. */
export async function commitStaged({ repository }: Checkout, message: string): Promise<void> {
  const present = await stagedPaths(repository);
  if (present.length === 0) return;
  const options = { cwd: repository.top };
  const { head: parent, branch } = (await positionOf(repository)) ?? {};
  const tree = await git(["write-tree"], options);
  const commit = await commitAsTrackloop(options, { tree, parent, message });
  const outcome = await landCommit(repository, { branch, base: parent, commit, present });
  if (outcome === "landed") return;
  throw new MachineError(outcome === "moved" ? "the track's branch has moved" : outcome.cause);
}

async function commitState(checkout: Checkout, track: Track, subject: string): Promise<string> {
  const { paths, repository } = checkout;
  const { events } = readEvents(paths.project);
  if (events.length > 0) {
    writeAtomic(eventsFile(paths), events.map((event) => `${JSON.stringify(event)}\n`).join(""));
  }
  const options = { cwd: repository.top, config: [NO_HOOKS] };
  await git(["reset", "-q"], options);
  const literal = (path: string): string => `:(literal)${path}`;
  const files = [paths.folder, ...(await filesToSend(track))].map(literal);
  // Full agent logs can reach a gigabyte, and the iteration's record has their head and tail
  // anyway.
  const bulk = [":(exclude,glob)**/history/*.log", ":(exclude,glob)**/node_modules/**"];
  await git(["add", "--all", "--force", "--", ...files, ...bulk], options);
  await commitStaged(checkout, `loop(${paths.id}): ${subject}`);
  return git(["rev-parse", "HEAD"], options);
}

/** Refspecs for the work of parked tasks. Other saved refs may hold ignored files. */
async function parkedWork({ repository }: Checkout, { id, meta }: Track): Promise<string[]> {
  const commands = (meta.parked ?? []).flatMap(({ restore }) => restore ?? []).join(" ");
  if (!commands) return [];
  const saved = await git(["for-each-ref", "--format=%(refname)", SAVED_REFS], {
    cwd: repository.top,
  });
  const refs = saved.split("\n").filter((ref) => ref && commands.includes(ref));
  for (const ref of refs) await refuseSecretsInSaved(repository, ref);
  return refs.map((ref) => `${ref}:${ref.replace(SAVED_REFS, parkedRefsOf(id))}`);
}
