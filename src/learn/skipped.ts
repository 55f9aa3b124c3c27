import { displayPath, type Project } from "../store/project.ts";
import { errorCode, errorMessage, InputError } from "../system/errors.ts";

/** The warning for a user's file that cannot be read. Any other kind of error is rethrown. */
export function skippedBecause(project: Project, file: string, error: unknown): string {
  if (error instanceof InputError) return `${error.message}. ${error.remedy} It is skipped.`;
  if (errorCode(error))
    return `${displayPath(project, file)}: ${errorMessage(error)}. It is skipped.`;
  throw error;
}
