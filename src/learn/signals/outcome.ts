import { awaitsReview, type BusEvent, isClosing } from "../../store/bus.ts";
import { isBackgroundJob } from "../../store/paths.ts";
import { oneLine } from "../../system/text.ts";
import { classifyFailure } from "../failure-kind.ts";

/** How one attempt ended. */
export interface Outcome {
  atMs: number;
  taskId: string | undefined;
  taskType: string;
  track: string | undefined;
  verifier: string | undefined;
  score: number | undefined;
  skills: string[];
  isSuccess: boolean;
  failure: { category: string; error: string | undefined; hadSkill: boolean } | undefined;
}

/** True for an attempt's final event, except in background jobs, which are not project work. */
export function isTrainingMaterial(event: BusEvent): boolean {
  if (awaitsReview(event)) return false;
  return isClosing(event) && !(typeof event.track === "string" && isBackgroundJob(event.track));
}

/** Other programs append to the bus, so no field is trusted to have its type. */
export function outcomeOf(event: BusEvent): Outcome {
  const score = typeof event.evidence?.score === "number" ? event.evidence.score : undefined;
  const hasFailed = event.type === "task.error" || event.status === "error";
  return {
    atMs: Date.parse(event.ts),
    taskId: textIn(event.task_id),
    taskType: textIn(event.task_type) ?? "unknown",
    track: textIn(event.track),
    verifier: textIn(event.verifier),
    score,
    skills: textsIn(event.skills_loaded),
    // An iteration can complete with failing checks, which is not a success.
    isSuccess: !hasFailed && event.status !== "blocked" && !hasRedCheck(event),
    failure: hasFailed ? failureOf(event) : undefined,
  };
}

function hasRedCheck({ evidence }: BusEvent): boolean {
  return Object.values(evidence?.checks ?? {}).includes(false);
}

function failureOf(event: BusEvent): Outcome["failure"] {
  const category =
    textIn(event.failure_class) ??
    textIn(event.category) ??
    classifyFailure(typeof event.error === "string" ? event.error : "");
  return {
    category,
    error: textIn(event.error),
    hadSkill: textsIn(event.skills_for).includes(category),
  };
}

export function textIn(value: unknown): string | undefined {
  const isText = typeof value === "string" || typeof value === "number";
  return (isText && oneLine(String(value), 500)) || undefined;
}

function textsIn(value: unknown): string[] {
  return [value].flat().flatMap((item) => textIn(item) ?? []);
}
