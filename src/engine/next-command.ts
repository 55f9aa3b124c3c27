// Builds the shell commands that trackloop suggests to the user.

import { join, relative } from "node:path";
import type { Stop } from "../attempt/stop.ts";
import { blockingApprovals, pendingApprovals } from "../store/approvals.ts";
import { branchOf, hasOwnBranch } from "../store/checkouts.ts";
import type { Project } from "../store/project.ts";
import { readRegistry } from "../store/registry.ts";
import type { Track } from "../store/track.ts";
import { formatDuration } from "../system/duration.ts";
import { followLinks, isFile } from "../system/files.ts";
import { shellLine } from "../system/shell.ts";
import { readClipped } from "../system/text.ts";

const MORE_ITERATIONS = 5;

type TrackName = Pick<Track, "project" | "id">;

export interface NextCommandOptions {
  /** The folder in which the command will be typed. */
  cwd?: string;
  requireVerified?: boolean | undefined;
}

/** A trackloop command that works if typed in the current folder. */
export function command(project: Project, ...args: string[]): string {
  return commandIn(process.cwd(), project, args);
}

/** Like `command`, with --track unless the track is the active one. */
export function trackCommand(track: TrackName, ...args: string[]): string {
  return trackCommandIn(process.cwd(), track, args);
}

function commandIn(cwd: string, project: Project, args: string[]): string {
  const script = join(project.root, "loop");
  const hasScript = isFile(script) && readClipped(script, 1000).includes("trackloop");
  if (followLinks(cwd) === project.root)
    return shellLine([hasScript ? "./loop" : "trackloop", ...args]);
  return shellLine([hasScript ? script : "trackloop", "-C", project.root, ...args]);
}

export function trackCommandIn(cwd: string, { project, id }: TrackName, args: string[]): string {
  const { value, ids } = readRegistry(project);
  const isDefault = value.active_track ? value.active_track === id : ids.length === 1;
  return commandIn(cwd, project, isDefault ? args : [...args, "--track", id]);
}

/** What to type after a run has stopped. */
export function nextCommand(
  track: Track,
  stop: Stop | undefined,
  { cwd = process.cwd(), requireVerified }: NextCommandOptions = {},
): string {
  const inProject = (...args: string[]): string => commandIn(cwd, track.project, args);
  const { meta, settings } = track;
  const again = (...args: string[]): string =>
    trackCommandIn(cwd, track, [...args, ...flagsToKeep(track, args, requireVerified)]);

  switch (stop?.reason) {
    case "completed":
    case "completed_unverified":
      if (hasOwnBranch(track.paths)) {
        return shellLine(["git", "merge", branchOf(track.paths)]);
      }
      if (pendingApprovals(meta).length > 0) return inProject("pending");
      if (settings.workflow === "build") {
        return shellLine(["cat", relative(followLinks(cwd), track.paths.scorecard)]);
      }
      if (settings.workflow !== "refine") return "git log --stat";
      return inProject("new", "ID", "--goal", "your next goal");
    case "max_iterations":
      return again("--max-iterations", String(meta.iteration + MORE_ITERATIONS));
    case "budget":
      return again(...raisedBudget(track, stop));
    case "no_progress":
      return again("resume", "a hint for the agent");
    case "timeout":
      return again("--timeout", formatDuration(2 * settings.timeout).replaceAll(" ", ""));
    case "needs_person":
      // The user has something to fix, but no question to answer.
      if (stop.remedy && blockingApprovals(meta).length === 0) return again("resume");
      return blockingApprovals(meta).some(({ kind, task }) => kind !== "question" || task)
        ? inProject("pending")
        : again("resume", "your answer");
    default:
      return again();
  }
}

/** Flags that double the budget. Time and iteration budgets need none: each run starts them anew. */
export function raisedBudget({ settings, meta }: Track, { budget: kind }: Stop): string[] {
  if (kind !== "usd" && kind !== "tokens") return [];
  const doubled = 2 * Math.max(settings.budget[kind] ?? 0, meta.spent?.[kind] ?? 0) || 1;
  return [`--budget-${kind}`, String(kind === "usd" ? Math.ceil(doubled * 100) / 100 : doubled)];
}

/** This run's flags, except those in `given`, so that the next command keeps the user's limits. */
export function flagsToKeep(
  { flags }: Pick<Track, "flags">,
  given: string[],
  requireVerified = false,
): string[] {
  const { usd, tokens, time, iterations } = flags.budget ?? {};
  const inWords = (ms: number | undefined): string | undefined =>
    ms === undefined ? undefined : formatDuration(ms).replaceAll(" ", "");
  const values = {
    "--agent": flags.agent,
    "--model": flags.model,
    "--max-iterations": flags.max_iterations,
    "--timeout": inWords(flags.timeout),
    "--parallel": flags.parallel,
    "--max-wait": inWords(flags.max_wait),
    "--budget-usd": usd,
    "--budget-tokens": tokens,
    "--budget-time": inWords(time),
    "--budget-iterations": iterations,
  };
  return [
    ...Object.entries(values).flatMap(([name, value]) =>
      value === undefined || given.includes(name) ? [] : [name, String(value)],
    ),
    ...(flags.worktree === false ? ["--no-worktree"] : []),
    ...(["isolate", "sandbox"] as const)
      .filter((name) => flags[name] !== undefined)
      .map((name) => (flags[name] ? `--${name}` : `--no-${name}`)),
    ...(requireVerified ? ["--require-verified"] : []),
  ];
}
