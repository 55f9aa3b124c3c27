// What `submit` and `worker` share.
import type { Report } from "../fleet/job.ts";
import type { CommonOptions } from "./context.ts";
import { printEvent, printProgress } from "./output/print.ts";

/** More time than a worker needs between pushing its work and reporting to the queue. */
export const HANDOVER_MS = 2000;

export function reportTo({ json }: CommonOptions): Report {
  return (event) => {
    const { type, track, message } = event;
    const line = track ? `${track}: ${message}` : message;
    if (json) printEvent(event);
    else if (type === "warning" || type === "refused") printProgress(`warning: ${line}`, "warn");
    else printProgress(line);
  };
}

/** Forces an exit, since the Redis client keeps the process alive while it retries a lost server. */
export function exitSoon(): void {
  setTimeout(() => process.exit(), HANDOVER_MS).unref();
}
