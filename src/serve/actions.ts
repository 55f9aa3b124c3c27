// What the dashboard's buttons do. All but Resume do what the command of the same name does.

import * as z from "zod/mini";
import { refuseInsideAgent } from "../engine/answers.ts";
import { deliver } from "../engine/inbox.ts";
import { addTask, drop, redo, type Steered, skipTask } from "../engine/steer.ts";
import { pendingApprovals } from "../store/approvals.ts";
import { LockHeldError, ownerOf } from "../store/lock.ts";
import { addNote } from "../store/notes.ts";
import type { TrackPaths } from "../store/paths.ts";
import { requestStop } from "../store/stop-request.ts";
import type { Track } from "../store/track.ts";
import { InputError } from "../system/errors.ts";
import { oneLine } from "../system/text.ts";
import { resume } from "./resume.ts";
import type { ProjectReader } from "./views/project-reader.ts";

const track = z.string().check(z.minLength(1));
const text = z.optional(z.string().check(z.trim(), z.regex(/^[^\0]*$/)));

export const actionSchema = z.discriminatedUnion("action", [
  z.object({ action: z.literal("note"), track, text }),
  z.object({ action: z.literal("stop"), track, now: z.optional(z.boolean()) }),
  z.object({
    action: z.literal("resume"),
    track,
    text,
    task: z.optional(z.string()),
    raise: z.optional(z.boolean()),
    cap: z.optional(z.int().check(z.gte(1))),
  }),
  z.object({ action: z.enum(["approve", "reject"]), track, id: z.string(), text }),
  z.object({ action: z.literal("add"), track, text }),
  z.object({ action: z.enum(["skip", "drop", "redo"]), track, task: z.string(), text }),
]);
export type Action = z.infer<typeof actionSchema>;

/** Returns the message to show to the user. */
export async function perform(reader: ProjectReader, request: Action): Promise<string> {
  switch (request.action) {
    case "note":
      return note(reader.paths(request.track), request.text);
    case "stop":
      return stop(reader.paths(request.track), request.now);
    case "resume":
      return resume(reader.track(request.track), request);
    case "approve":
    case "reject":
      return answer(reader.track(request.track), request);
    default:
      return steer(reader.track(request.track), request);
  }
}

async function steer(
  chosen: Track,
  request: Extract<Action, { action: "add" | "skip" | "drop" | "redo" }>,
): Promise<string> {
  const run = { emit: () => {}, signal: new AbortController().signal };
  const words = request.text || undefined;
  const steering = (): Promise<Steered> => {
    if (request.action === "add") return addTask(chosen, words ?? "", undefined, run);
    if (request.action === "drop") return drop(chosen, request.task, run);
    return (request.action === "redo" ? redo : skipTask)(chosen, request.task, words, run);
  };
  const { said, exitCode } = await steering().catch((error) => {
    throw error instanceof LockHeldError
      ? new InputError(`${chosen.id} is running`, "Stop it first.")
      : error;
  });
  if (!exitCode) return said;
  const [cause = "", ...remedy] = said.split("\n");
  throw new InputError(cause.replace(/\.$/, ""), remedy.join(" "));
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
  const approval = pendingApprovals(meta).find((each) => each.id === id);
  if (!approval) {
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
  const word =
    approval.kind === "question" ? `answered with ${action === "approve" ? "yes" : "no"}` : given;
  const named = `“${oneLine(approval.question, 120)}” is ${word}.`;
  return delivery === "queued"
    ? `${named} ${paths.id} takes that up after this iteration.`
    : `${named} The next run of ${paths.id} goes on from there.`;
}
