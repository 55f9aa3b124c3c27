import { latestDraft } from "../store/history.ts";
import { forgeBacklogIn, TOKEN_VARIABLES } from "../store/settings/forge.ts";
import { variableIn } from "../store/settings/notify.ts";
import type { Settings } from "../store/settings/resolve.ts";
import type { Role } from "../store/settings/schema.ts";
import type { Track } from "../store/track.ts";

interface Situation {
  iteration: number;
  role: Role;
  model?: string | undefined;
  artifact?: string | undefined;
  task?: string | undefined;
}

/** The variables that agents and checks get. An undefined one is removed if we inherited it. */
export function environmentFor(
  track: Track,
  { iteration, role, model, artifact, task }: Situation,
): NodeJS.ProcessEnv {
  return {
    ...withoutOwnSecrets(track.settings),
    TRACKLOOP_TRACK: track.id,
    TRACKLOOP_TRACK_DIR: track.paths.parent.folder,
    TRACKLOOP_ITERATION: String(iteration),
    TRACKLOOP_ROLE: role,
    TRACKLOOP_MODEL: model ?? "",
    TRACKLOOP_ARTIFACT: artifact,
    TRACKLOOP_TASK: task,
  };
}

/** Removes the variables that only trackloop needs: the addresses in `notify`, and the forge's token. */
export function withoutOwnSecrets({ notify, forge, pr, backlog }: Settings): NodeJS.ProcessEnv {
  // The action sets the variable when it will open a pull request that no setting asks for.
  const usesForge = forge || pr || forgeBacklogIn(backlog) || process.env.TRACKLOOP_USES_FORGE;
  const names = [
    ...[notify?.ntfy, notify?.webhook].flatMap((written) => variableIn(written) ?? []),
    ...(usesForge ? TOKEN_VARIABLES : []),
  ];
  return Object.fromEntries(names.map((name) => [name, undefined]));
}

/** The newest draft, or where the first one belongs. */
export function draftToJudge({ paths }: Track, iteration: number): string {
  return latestDraft(paths, iteration) ?? paths.draft(Math.max(iteration, 1));
}
