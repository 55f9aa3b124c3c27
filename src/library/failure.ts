import { EXIT } from "../engine/stops.ts";
import { LockHeldError } from "../store/lock.ts";
import {
  errorCode,
  errorMessage,
  InputError,
  MachineError,
  type Place,
  saysDiskIsFull,
} from "../system/errors.ts";
import { withoutPasswords } from "../system/redact.ts";

interface Failure {
  exitCode: number;
  message: string;
  remedy: string;
  place?: Place | undefined;
}

const RECOVERS = "The track keeps its last good state, and the next run recovers by itself.";

/** Says what went wrong, what to do about it, and which exit code it has. */
export function explainFailure(error: unknown): Failure {
  const message = withoutPasswords(errorMessage(error));
  if (error instanceof InputError) {
    return { exitCode: EXIT.badInput, message, remedy: error.remedy, place: error.place };
  }
  if (error instanceof LockHeldError) {
    return {
      exitCode: EXIT.locked,
      message,
      remedy:
        "Watch it with `./loop log --follow`, or end it with `./loop stop`. If that process dies, its lock is taken over by itself.",
    };
  }
  if (saysDiskIsFull(message)) {
    return {
      exitCode: EXIT.fault,
      message: `the disk is full: ${message}`,
      remedy: `Free some space. ${RECOVERS}`,
    };
  }
  if (error instanceof MachineError || /^E[A-Z]+$/.test(errorCode(error) ?? "")) {
    return { exitCode: EXIT.fault, message, remedy: `Fix that. ${RECOVERS}` };
  }
  const trace = error instanceof Error ? error.stack : "";
  return {
    exitCode: EXIT.fault,
    message,
    remedy: `This is a fault in trackloop; please report it. ${RECOVERS}\n${trace}`,
  };
}
