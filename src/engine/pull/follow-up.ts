// What a pull request needs is worked by a track of its own, on a branch of its own that starts at the
// pull request's head. The user's branch never sees a merge with conflict markers.

import { join } from "node:path";
import { sumSpent } from "../../attempt/budget.ts";
import { branchOf } from "../../store/checkouts.ts";
import { type ForgeTask, readForgeTasks, writeForgeTasks } from "../../store/forge-tasks.ts";
import { displayPath } from "../../store/project.ts";
import { readRegistry } from "../../store/registry.ts";
import { asWritten } from "../../store/settings/resolve.ts";
import {
  type CheckAsWritten,
  SETTING_KEYS,
  type WrittenSettings,
} from "../../store/settings/schema.ts";
import { loadTrack, readableTracks, readMeta, type Track } from "../../store/track.ts";
import { updateMeta } from "../../store/transaction.ts";
import { git, NO_HOOKS } from "../../system/git.ts";
import { shellLine } from "../../system/shell.ts";
import { editRegistry } from "../../verify/guard.ts";
import { repositoryOf } from "../../workflows/committing/repository.ts";
import { createTrack } from "../create-track.ts";
import { metaAfter } from "../stops.ts";

function followUpId({ id }: Track, pull: number | ""): string {
  return `${id}-pr-${pull}`;
}

export function existingFollowUp(parent: Track, pull: number): Track | undefined {
  const registry = readRegistry(parent.project);
  const id = followUpId(parent, pull);
  return registry.ids.includes(id) ? loadTrack(registry, id) : undefined;
}

export async function openFollowUp(parent: Track, pull: number): Promise<Track> {
  const { project } = parent;
  const id = followUpId(parent, pull);
  if (!existingFollowUp(parent, pull)) {
    // With a second track, `./loop` needs to be told which one it runs.
    if (!readRegistry(project).value.active_track)
      editRegistry(project, (file) => file.set({ active_track: parent.id }));
    await createTrack(project, {
      id,
      goal: `Get pull request ${pull} ready to merge.`,
      backlog: `pull:${pull}`,
    });
  }
  return loadTrack(readRegistry(project), id);
}

export interface Round {
  tasks: ForgeTask[];
  /** Makes the commit to work on. */
  start(): Promise<string>;
  /** The files that hold conflict markers there, from the top level. */
  conflicts: string[];
}

/** The caller holds the follow-up's lock, and has pushed all that it has landed. */
export async function prepareRound(parent: Track, followUp: Track, round: Round): Promise<void> {
  const { paths, progress, meta } = followUp;
  const { tasks, conflicts } = round;
  const isAmong = (id: string | undefined): boolean => tasks.some((task) => task.id === id);
  if (!isAmong(progress.task?.id)) {
    const args = ["branch", "--force", "--no-track", branchOf(paths), await round.start()];
    await git(args, { cwd: repositoryOf(parent).top, config: [NO_HOOKS] });
  }
  writeForgeTasks(paths, [
    ...readForgeTasks(paths).filter(({ id, done }) => done && !isAmong(id)),
    ...tasks,
  ]);

  const written = readMeta(parent.paths).file.document.toJS();
  const checks = [...parent.settings.checks.map(asWritten), noMarkersIn(parent, conflicts)];
  const stillAsked = meta.approvals?.filter(({ task }) => isAmong(task));
  updateMeta(paths, {
    ...Object.fromEntries(SETTING_KEYS.map((key) => [key, written[key]])),
    ...{ model_override: written.model_override, max_iterations: undefined },
    ...{ workflow: "tasks", backlog: followUp.settings.backlog, backlog_format: undefined },
    ...{ worktree: true, parallel: 1, discover: false, pr: false },
    ...(conflicts.length > 0 && ({ checks, baseline: "fix" } as WrittenSettings)),
    approvals: stillAsked?.length ? stillAsked : undefined,
    ...metaAfter(undefined),
  });
}

function noMarkersIn(track: Track, conflicts: string[]): CheckAsWritten {
  const files = conflicts.map((path) =>
    displayPath(track.project, join(repositoryOf(track).top, path)),
  );
  const search = shellLine(["grep", "-qsE", "^(<{7}|>{7}) ", "--", ...files]);
  return { name: "no conflict markers", run: `! ${search}` };
}

/** The flags of a round. It may spend what the track and its other follow-ups have left. */
export function flagsFor(parent: Track, followUp: Track): WrittenSettings {
  const others = readableTracks(readRegistry(parent.project)).filter(
    ({ id }) => id !== followUp.id && (id === parent.id || id.startsWith(followUpId(parent, ""))),
  );
  const spent = sumSpent(others.map(({ meta }) => meta.spent));
  const { budget } = parent.settings;
  const left = (kind: "usd" | "tokens"): number | undefined =>
    budget[kind] && Math.max(0, budget[kind] - (spent?.[kind] ?? 0));
  return { ...parent.flags, budget: { ...budget, usd: left("usd"), tokens: left("tokens") } };
}
