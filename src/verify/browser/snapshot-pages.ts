import { join } from "node:path";
import { MachineError } from "../../system/errors.ts";
import { readJson, remove } from "../../system/files.ts";
import { packageFile } from "../../system/package.ts";
import { runProcess } from "../../system/process/run.ts";
import { makeTemporaryFolder } from "../../system/process/temporary.ts";
import { readClipped } from "../../system/text.ts";
import { MINUTE_MS } from "../../system/time-units.ts";
import type { BrowserPaths } from "./locate.ts";
import type { PageSnapshot, Visit } from "./page-snapshot.ts";

export interface SnapshotRequest {
  kit: BrowserPaths;
  visits: Visit[];
  resultFile: string;
}

const TIMEOUT_MS = 2 * MINUTE_MS;

/** Opens the pages in a child process, and returns their snapshots once the browser has exited. */
export async function snapshotPages<const Visits extends Visit[]>(
  kit: BrowserPaths,
  visits: Visits,
  signal: AbortSignal,
): Promise<{ [At in keyof Visits]: PageSnapshot }> {
  const folder = makeTemporaryFolder("browser");
  const request: SnapshotRequest = { kit, visits, resultFile: join(folder, "snapshots.json") };
  const stdoutFile = join(folder, "output");
  try {
    const { ending } = await runProcess({
      argv: [process.execPath, packageFile("dist", "browser.js"), JSON.stringify(request)],
      cwd: folder,
      env: {},
      stdoutFile,
      timeoutMs: TIMEOUT_MS,
      signal,
    });
    signal.throwIfAborted();
    const snapshots = readJson<{ [At in keyof Visits]: PageSnapshot }>(request.resultFile);
    if (snapshots) return snapshots;
    throw new MachineError(readClipped(stdoutFile, 400) || `the browser gave no result: ${ending}`);
  } finally {
    remove(folder);
  }
}
