// What the dashboard's buttons do. Each does what the command of the same name does.

import { once } from "node:events";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod/mini";
import { refuseInsideAgent } from "../engine/answers.ts";
import { deliver } from "../engine/inbox.ts";
import { checkReadyToRun } from "../engine/preflight.ts";
import { pendingApprovals } from "../store/approvals.ts";
import { listRecords } from "../store/history.ts";
import { Journal } from "../store/journal.ts";
import { ownerOf } from "../store/lock.ts";
import { addNote } from "../store/notes.ts";
import type { TrackPaths } from "../store/paths.ts";
import { requestStop } from "../store/stop-request.ts";
import type { Track } from "../store/track.ts";
import { InputError } from "../system/errors.ts";
import { KIB, readTail, sizeOf } from "../system/text.ts";
import { spawnSelf } from "./spawn-self.ts";
import type { ProjectReader } from "./views/project-reader.ts";

const track = z.string().check(z.minLength(1));
const text = z.optional(z.string().check(z.trim(), z.regex(/^[^\0]*$/)));

export const actionSchema = z.discriminatedUnion("action", [
  z.object({ action: z.literal("note"), track, text }),
  z.object({ action: z.literal("stop"), track, now: z.optional(z.boolean()) }),
  z.object({ action: z.literal("resume"), track, text, cap: z.optional(z.int().check(z.gte(1))) }),
  z.object({ action: z.enum(["approve", "reject"]), track, id: z.string(), text }),
]);
export type Action = z.infer<typeof actionSchema>;

const START_TIMEOUT_MS = 10_000;
const POLL_MS = 50;

/** Returns the message to show to the user. */
export async function perform(reader: ProjectReader, request: Action): Promise<string> {
  switch (request.action) {
    case "note":
      return note(reader.paths(request.track), request.text);
    case "stop":
      return stop(reader.paths(request.track), request.now);
    case "resume":
      return resume(reader.track(request.track), request.text, request.cap);
    default:
      return answer(reader.track(request.track), request);
  }
}

function note(paths: TrackPaths, words: string | undefined): string {
  if (!words) throw new InputError("the note is empty", "Say what the agent should know.");
  addNote(paths, words);
  return `Noted. The next iteration of ${paths.id} will get it.`;
}

function stop(paths: TrackPaths, now: boolean | undefined): string {
  const owner = ownerOf(paths.lock);
  if (!owner) return `${paths.id} is not running.`;
  requestStop(paths, owner, now ? "now" : "after this iteration");
  return `${paths.id} will stop ${now ? "in a moment" : "after this iteration"}.`;
}

async function answer(
  { paths, meta }: Track,
  { action, id, text: message }: Extract<Action, { id: string }>,
): Promise<string> {
  refuseInsideAgent(action);
  if (!pendingApprovals(meta).some((approval) => approval.id === id)) {
    throw new InputError(
      `nothing with the id "${id}" waits for a person`,
      "It has been answered, or later work has outdated it.",
    );
  }
  const given = action === "approve" ? "approved" : "rejected";
  const delivery = await deliver(
    paths,
    { answer: { id, given, message: message || undefined } },
    () => {},
  );
  return delivery === "queued"
    ? `It is ${given}. ${paths.id} takes that up after this iteration.`
    : `It is ${given}. The next run of ${paths.id} goes on from there.`;
}

/** Waits until the new run begins an attempt, so that an immediate stop can be reported. */
async function resume(
  chosen: Track,
  words: string | undefined,
  cap: number | undefined,
): Promise<string> {
  const { id, paths, project } = chosen;
  refuseInsideAgent("resume");
  if (ownerOf(paths.lock)) {
    throw new InputError(`${id} is running already`, "Send it a note, or stop it first.");
  }
  checkReadyToRun(chosen);

  const logFile = join(paths.state, "resume.log");
  const before = { log: sizeOf(logFile), records: listRecords(paths).length };
  const flags = ["--quiet", `--track=${id}`, ...(cap ? [`--max-iterations=${cap}`] : [])];
  const args = ["resume", ...flags, ...(words ? ["--", words] : [])];
  const child = spawnSelf(args, { cwd: project.root, logFile });
  await once(child, "spawn");

  const hasEnded = (): boolean => child.exitCode !== null || child.signalCode !== null;
  const isAtWork = (): boolean => ownerOf(paths.lock) !== undefined && !!Journal.find(paths);
  const deadline = Date.now() + START_TIMEOUT_MS;
  while (!hasEnded() && !isAtWork() && Date.now() < deadline) await sleep(POLL_MS);
  if (!hasEnded() || listRecords(paths).length > before.records) return `${id} is resumed.`;

  const output = readTail(logFile, Math.min(sizeOf(logFile) - before.log, KIB)).trim();
  if (child.exitCode === 0) return output;
  throw new InputError(`${id} stopped again at once`, output);
}
