import { join, relative } from "node:path";
import type { Stop } from "../../attempt/stop.ts";
import { blockingApprovals, pendingApprovals } from "../../store/approvals.ts";
import { branchOf, hasOwnBranch } from "../../store/checkouts.ts";
import type { Project } from "../../store/project.ts";
import { readRegistry } from "../../store/registry.ts";
import type { Track } from "../../store/track.ts";
import { formatDuration } from "../../system/duration.ts";
import { isFile } from "../../system/files.ts";
import { shellLine } from "../../system/shell.ts";
import { readClipped } from "../../system/text.ts";

const MORE_ITERATIONS = 5;

/** A trackloop command that works if typed in the current folder. */
export function command(project: Project, ...args: string[]): string {
  const script = join(project.root, "loop");
  const hasScript = isFile(script) && readClipped(script, 1000).includes("trackloop");
  if (process.cwd() === project.root) {
    return shellLine([hasScript ? "./loop" : "trackloop", ...args]);
  }
  return shellLine([hasScript ? script : "trackloop", "-C", project.root, ...args]);
}

/** Like `command`, with --track where this is not the active track. */
export function trackCommand(
  { project, id }: Pick<Track, "project" | "id">,
  ...args: string[]
): string {
  const { value, ids } = readRegistry(project);
  const isDefault = value.active_track ? value.active_track === id : ids.length === 1;
  return command(project, ...args, ...(isDefault ? [] : ["--track", id]));
}

/** What to type after a run has stopped. */
export function nextCommand(track: Track, stop: Stop | undefined, requireVerified = false): string {
  const { meta, settings } = track;
  const again = (...args: string[]): string =>
    trackCommand(
      track,
      ...args,
      ...keptFlags(track, args),
      ...(track.flags.worktree === false ? ["--no-worktree"] : []),
      ...(track.flags.isolate === undefined
        ? []
        : [track.flags.isolate ? "--isolate" : "--no-isolate"]),
      ...(requireVerified ? ["--require-verified"] : []),
    );

  switch (stop?.reason) {
    case "completed":
    case "completed_unverified":
      if (hasOwnBranch(track.paths)) {
        return shellLine(["git", "merge", branchOf(track.paths)]);
      }
      if (pendingApprovals(meta).length > 0) return command(track.project, "pending");
      if (settings.workflow === "build") {
        return shellLine(["cat", relative(process.cwd(), track.paths.scorecard)]);
      }
      if (settings.workflow !== "refine") return "git log --stat";
      return command(track.project, "new", "ID", "--goal", "your next goal");
    case "max_iterations":
      return again("--max-iterations", String(meta.iteration + MORE_ITERATIONS));
    case "budget":
      return again(...raisedBudget(track, stop));
    case "no_progress":
      return again("resume", "a hint for the agent");
    case "timeout":
      return again("--timeout", formatDuration(2 * settings.timeout).replaceAll(" ", ""));
    case "needs_person":
      // Something is to be put right, and nothing was asked.
      if (stop.remedy && blockingApprovals(meta).length === 0) return again("resume");
      return blockingApprovals(meta).some(({ kind, task }) => kind !== "question" || task)
        ? command(track.project, "pending")
        : again("resume", "your answer");
    default:
      return again();
  }
}

/** Twice what is spent or allowed. Time and iterations count afresh in the next run. */
function raisedBudget({ settings, meta }: Track, { budget: kind }: Stop): string[] {
  if (kind !== "usd" && kind !== "tokens") return [];
  const doubled = 2 * Math.max(settings.budget[kind] ?? 0, meta.spent?.[kind] ?? 0) || 1;
  return [`--budget-${kind}`, String(kind === "usd" ? Math.ceil(doubled * 100) / 100 : doubled)];
}

/** A choice or a limit that was given as a flag must not be lost by pasting the next command. */
function keptFlags({ flags }: Track, given: string[]): string[] {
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
  return Object.entries(values).flatMap(([name, value]) =>
    value === undefined || given.includes(name) ? [] : [name, String(value)],
  );
}
