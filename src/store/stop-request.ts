import { join } from "node:path";
import { readJson, writeJson } from "../system/files.ts";
import { identify } from "../system/process/table.ts";
import type { Owner } from "./lock.ts";
import type { TrackPaths } from "./paths.ts";

// `stop` writes a file instead of sending a signal, so that it works across hosts. The file names
// the process to stop, so a stale request cannot stop a later run.

export type Urgency = "after this iteration" | "now";

interface StopRequest {
  owner: Owner;
  urgency: Urgency;
}

function requestFile(paths: TrackPaths): string {
  return join(paths.parent.state, "stop.json");
}

export function requestStop(paths: TrackPaths, owner: Owner, urgency: Urgency): void {
  writeJson(requestFile(paths), { owner, urgency } satisfies StopRequest);
}

/** The stop that the track's running process has been asked for, as others see it. */
export function pendingStop(paths: TrackPaths, owner: Owner): Urgency | undefined {
  const request = readJson<StopRequest>(requestFile(paths));
  return request?.owner.pid === owner.pid && request.owner.started === owner.started
    ? request.urgency
    : undefined;
}

/** The stop request addressed to this process, if there is one. */
export function requestedStop(paths: TrackPaths): Urgency | undefined {
  const request = readJson<StopRequest>(requestFile(paths));
  const isOurs =
    request?.owner.pid === process.pid && request.owner.started === identify(process.pid).started;
  return isOurs ? request.urgency : undefined;
}

/** If this process has been asked to stop on one track, it is now asked on the other too. */
export function passOnStop(from: TrackPaths, to: TrackPaths): void {
  if (requestedStop(from)) writeJson(requestFile(to), readJson(requestFile(from)));
}
