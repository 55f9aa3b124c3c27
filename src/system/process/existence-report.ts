import { lstatIfPresent, readJson, writeJson } from "../files.ts";

/** Asks the watchdog to note, once every process is gone, which of some files still exist. */
export interface ReportRequest {
  /** A JSON object whose keys are the paths to look at. */
  pathsFile: string;
  /** Gets the list of those that exist. Its own time stamp says when the agent was gone. */
  reportFile: string;
}

export function writeExistenceReport({ pathsFile, reportFile }: ReportRequest): void {
  const paths = readJson<Record<string, unknown>>(pathsFile);
  if (paths) writeJson(reportFile, Object.keys(paths).filter(lstatIfPresent));
}
