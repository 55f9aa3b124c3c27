// Detects tracks that cannot run safely on a worker.

import { resolve } from "node:path";
import type { Repository } from "../store/project.ts";
import { forgeBacklogIn } from "../store/settings/forge.ts";
import type { Track } from "../store/track.ts";
import { InputError } from "../system/errors.ts";
import { isInside } from "../system/files.ts";
import { tryGit } from "../system/git.ts";
import { actionsToRun } from "../workflows/build/actions.ts";
import { planOf } from "../workflows/build/assessment.ts";
import { requiresSandbox } from "../workspace/sandbox/choice.ts";

export async function refuseUnsupported(track: Track, { top }: Repository): Promise<void> {
  const { project, settings } = track;
  const mentions = async (text: string, files: string): Promise<boolean> =>
    (await tryGit(["grep", "-q", "-F", text, "HEAD", "--", files], { cwd: top })).exitCode === 0;
  const remedy = "Run this track on one machine, with `./loop`.";

  if (requiresSandbox(track)) {
    throw new InputError(
      "workers have no sandbox, and this track requires one",
      `${remedy} Or run the workers in containers, and set \`sandbox: auto\`.`,
      track.placeOf("sandbox"),
    );
  }
  if (await mentions("[submodule", ".gitmodules")) {
    throw new InputError("the repository has submodules, which workers do not support", remedy);
  }
  if (await mentions("filter=lfs", "*.gitattributes")) {
    throw new InputError("the repository uses Git LFS, which workers do not support", remedy);
  }
  if (settings.pr || forgeBacklogIn(settings.backlog)) {
    throw new InputError(
      "it uses a forge, for issues or `pr`, which workers do not support",
      remedy,
    );
  }
  if (settings.workflow === "tasks" && !isInside(top, resolve(project.root, settings.backlog))) {
    throw new InputError(
      `the backlog ${settings.backlog} lies outside the repository`,
      "Move it in, so that workers get it.",
    );
  }
}

/** Whether a build is about to deploy or delete. Workers must not, because a job may run twice. */
export function hasReachedActions(track: Track): boolean {
  const { settings, meta } = track;
  const isActing = settings.workflow === "build" && meta.phase === "act";
  return isActing && actionsToRun(track, planOf(track)).length > 0;
}
