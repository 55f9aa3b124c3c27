/** Where in a user's file a problem is. */
export interface Place {
  file: string;
  line?: number;
}

/** An error in the user's input. It is shown with its remedy, and without a stack trace. */
export class InputError extends Error {
  readonly remedy: string;
  readonly place: Place | undefined;

  constructor(cause: string, remedy: string, place?: Place) {
    super(atPlace(cause, place));
    this.remedy = remedy;
    this.place = place;
  }
}

/** A failure of the machine or of git that has no Node error code. */
export class MachineError extends Error {}

export function atPlace(text: string, place: Place | undefined): string {
  if (!place) return text;
  return place.line ? `${place.file}:${place.line}: ${text}` : `${place.file}: ${text}`;
}

export function errorCode(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

export function errorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Recognises both Node's and git's messages for a full disk. */
export function saysDiskIsFull(message: string): boolean {
  return /ENOSPC|EDQUOT|EFBIG|No space left|Out of diskspace|quota exceeded|File too large/i.test(
    message,
  );
}

/** The result of `work`, or undefined if it failed after `signal` was aborted. */
export function unlessAborted<T>(signal: AbortSignal, work: Promise<T>): Promise<T | undefined> {
  return work.catch((error) => {
    if (signal.aborted) return undefined;
    throw error;
  });
}

/** Runs a file operation, and gives undefined where the path does not exist. */
export function unlessMissing<T>(operation: () => T): T | undefined {
  try {
    return operation();
  } catch (error) {
    if (["ENOENT", "ENOTDIR", "ELOOP"].includes(errorCode(error) ?? "")) return undefined;
    throw error;
  }
}
