import { refuseInsideAgent } from "../../engine/answers.ts";
import { deliver } from "../../engine/inbox.ts";
import { nextCommand } from "../../engine/next-command.ts";
import { reasonToStop } from "../../engine/reason-to-stop.ts";
import { EXIT } from "../../engine/stops.ts";
import { chosenTrack } from "../../library/project.ts";
import { TrackPaths } from "../../store/paths.ts";
import { InputError } from "../../system/errors.ts";
import { type CommonOptions, projectToChange } from "../context.ts";
import { printJson, printResult } from "../output/print.ts";
import { reportPlainly } from "../output/progress.ts";
import { findWaiting, type Waiting } from "./pending.ts";

interface AnswerOptions extends CommonOptions {
  message?: string;
}

export function approve(options: AnswerOptions, id: string | undefined): Promise<number> {
  return answer("approved", options, id);
}

export function reject(options: AnswerOptions, id: string | undefined): Promise<number> {
  return answer("rejected", options, id);
}

async function answer(
  given: "approved" | "rejected",
  options: AnswerOptions,
  id: string | undefined,
): Promise<number> {
  refuseInsideAgent(given === "approved" ? "approve" : "reject");
  const project = await projectToChange(options);
  const item = pick(findWaiting(project, options), id);
  const paths = new TrackPaths(project, item.track);
  const message = options.message?.trim() || undefined;
  const delivery = await deliver(paths, { answer: { id: item.id, given, message } }, reportPlainly);
  if (delivery === "queued") {
    if (options.json) printJson({ id: item.id, track: item.track, answer: given, queued: true });
    else {
      printResult(
        `${item.id} is ${given}. ${item.track} is running, and takes that up after this iteration.`,
      );
    }
    return EXIT.ok;
  }

  const track = chosenTrack(project, { track: item.track });
  const next = nextCommand(track, reasonToStop(track));
  if (options.json) printJson({ id: item.id, track: item.track, answer: given, next });
  else {
    printResult(
      `${item.id} is ${given}, and ${item.track} is ${track.meta.status}.\nNext: ${next}`,
    );
  }
  return EXIT.ok;
}

function pick(waiting: Waiting[], id: string | undefined): Waiting {
  // When no id is given, prefer the items that block a track to proposals.
  const blocking = waiting.filter(({ kind }) => kind !== "proposal");
  const unnamed = blocking.length > 0 ? blocking : waiting;
  const matches = id === undefined ? unnamed : waiting.filter((item) => item.id === id);
  if (matches[0] && matches.length === 1) return matches[0];
  if (waiting.length === 0) {
    throw new InputError(
      "nothing waits for a person",
      "`./loop status` shows where each track stands.",
    );
  }
  const remedy = `Name one of: ${waiting.map((item) => `${item.id} (${item.track})`).join(", ")}.`;
  throw new InputError(
    id ? `nothing with the id "${id}" waits for a person` : "several things wait for a person",
    remedy,
  );
}
