// After a crash, recovery has to tell the files that the agent deleted from those that the user
// deleted later. So the watchdog records which files exist at the time when the agent ends.

import { lstatIfPresent, readJson, writeJson } from "../files.ts";

export interface ReportRequest {
  /** A JSON object whose keys are the paths to look at. */
  pathsFile: string;
  /** Receives the list of paths that exist. Its modification time says when the agent ended. */
  reportFile: string;
}

export function writeExistenceReport({ pathsFile, reportFile }: ReportRequest): void {
  const paths = readJson<Record<string, unknown>>(pathsFile);
  if (paths) writeJson(reportFile, Object.keys(paths).filter(lstatIfPresent));
}
