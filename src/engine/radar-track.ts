// Chooses the track that gets the tasks which the radar proposes.

import { readMessages } from "../store/inbox.ts";
import { chooseTrack, type Registry } from "../store/registry.ts";
import { loadTrack, readableTracks, type Track } from "../store/track.ts";
import { InputError } from "../system/errors.ts";
import { backlogOf } from "../workflows/tasks/backlog-file.ts";

/** The tasks track that was asked for; otherwise the active one; otherwise the only one. */
export function trackForProposals(
  registry: Registry,
  asked: string | undefined,
): Track | undefined {
  const hasBacklog = ({ settings }: Track): boolean => settings.workflow === "tasks";
  if (asked) {
    const track = loadTrack(registry, chooseTrack(registry, asked));
    if (hasBacklog(track)) return track;
    throw new InputError(
      `"${track.id}" is a ${track.settings.workflow} track, and has no backlog to propose tasks for`,
      "Name a tasks track, or leave --track out.",
    );
  }
  const tracks = readableTracks(registry).filter(hasBacklog);
  const active = tracks.find(({ id }) => id === registry.value.active_track);
  return active ?? (tracks.length === 1 ? tracks[0] : undefined);
}

/**
 * The titles of the backlog's tasks, and of all proposed ones: waiting, rejected, or in the inbox.
 */
export function knownTitles(track: Track): string[] {
  const queued = readMessages(track.paths).flatMap(({ message }) =>
    "proposals" in message ? message.proposals : [],
  );
  const proposed = [...(track.meta.approvals ?? []), ...queued].flatMap(
    ({ proposal }) => proposal ?? [],
  );
  return [...backlogOf(track).tasks, ...proposed].map(({ title }) => title);
}
