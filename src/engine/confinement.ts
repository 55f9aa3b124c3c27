// Before a run: whether the track's sandbox and hidden checks can keep their promises at all.

import type { Agent } from "../agents/agent.ts";
import { sandboxRules, usersPath } from "../store/settings/sandbox.ts";
import type { Track } from "../store/track.ts";
import { InputError } from "../system/errors.ts";
import { isFolder, isInside, listFolder } from "../system/files.ts";
import { sandboxObstacle, WITHOUT_SANDBOX } from "../workflows/committing/preflight/sandbox.ts";
import { workflowOf } from "../workflows/index.ts";
import { requiresSandbox } from "../workspace/sandbox/choice.ts";

/** Throws if the sandbox is required, and cannot work with this track, system or these agents. */
export function refuseUnconfinable(track: Track, agents: Agent[]): void {
  if (!requiresSandbox(track)) return;
  const { id, settings, paths, progress } = track;
  const refuse = (cause: string, remedy: string): never => {
    throw new InputError(
      `the sandbox cannot work: ${cause}`,
      `${remedy} ${WITHOUT_SANDBOX}`,
      track.placeOf("sandbox"),
    );
  };
  if (!workflowOf(track).commits) {
    refuse(
      `it needs a private checkout, and track "${id}" is ${settings.workflow}, which works in your folder.`,
      "Set `sandbox` in the meta.yaml of the tracks that commit, or use `sandbox: auto`.",
    );
  }
  const obstacle = sandboxObstacle(track);
  if (obstacle) refuse(obstacle.cause, obstacle.remedy);
  if (progress.task && !paths.isIsolated) {
    refuse(`${progress.task.id} was begun in your own folder.`, "Let it land or be parked first.");
  }
  const hosted = agents.find(
    ({ adapter, command }) => adapter.needs && command === adapter.command,
  );
  if (hosted && sandboxRules(settings.sandbox).network === false) {
    refuse(
      `with \`network: false\`, a hosted model cannot be reached, and ${hosted.name} needs one.`,
      "`network: []` allows only the agent's own API.",
    );
  }
}

/** Throws unless each hidden check's folder exists, outside the repository. */
export function refuseMisplacedHiddenChecks(
  track: Pick<Track, "project" | "settings"> & Partial<Track>,
): void {
  const { project, settings } = track;
  for (const key of ["checks", "probes"] as const) {
    for (const [at, { name, hidden }] of settings[key].entries()) {
      if (!hidden) continue;
      const folder = usersPath(project, hidden);
      const refuse = (cause: string, remedy: string): never => {
        throw new InputError(
          `the check "${name}" is hidden, but ${cause}`,
          remedy,
          track.placeOf?.(key, at, "hidden"),
        );
      };
      if (!project.repository) refuse("this is no git repository", "Run `git init`, and commit.");
      else if (isInside(project.repository.top, folder) || isInside(folder, project.root)) {
        refuse(
          `${folder} overlaps the repository, which agents read`,
          "Keep its files in a folder outside.",
        );
      }
      if (!isFolder(folder) || listFolder(folder).length === 0) {
        refuse(
          `${folder} is no folder with files`,
          "Put the held-out files there, laid out as in the project.",
        );
      }
    }
  }
}

/** Without a sandbox, nothing keeps an agent from looking. */
export function outOfSightWarning({ settings }: Track): string | undefined {
  const hidden = settings.checks.find((check) => check.hidden);
  return (
    hidden &&
    `There is no sandbox, so the hidden check "${hidden.name}" is only out of sight: an agent that looks for its folder can read it. Set \`sandbox: true\`.`
  );
}
