import { displayPath, type Project } from "../store/project.ts";
import { errorCode, errorMessage, InputError } from "../system/errors.ts";

/** The warning for one of the user's files that cannot be read. Our own faults are thrown on. */
export function skippedBecause(project: Project, file: string, error: unknown): string {
  if (error instanceof InputError) return `${error.message}. ${error.remedy} It is skipped.`;
  if (errorCode(error))
    return `${displayPath(project, file)}: ${errorMessage(error)}. It is skipped.`;
  throw error;
}
