import { type ChildProcess, spawn } from "node:child_process";
import { dirname } from "node:path";
import { makeFolder, withOpenFile } from "../system/files.ts";
import { packageFile } from "../system/package.ts";

interface SpawnOptions {
  cwd: string;
  /** Both of the child's streams are appended to it. */
  logFile: string;
}

/**
 * Starts a detached trackloop process, which outlives this one and does not keep it alive. The
 * caller must listen for "error", which is how a missing `cwd` is reported.
 */
export function spawnSelf(args: string[], { cwd, logFile }: SpawnOptions): ChildProcess {
  makeFolder(dirname(logFile));
  return withOpenFile(logFile, "a", (log) => {
    const child = spawn(process.execPath, [packageFile("dist", "loop.cjs"), ...args], {
      cwd,
      detached: true,
      stdio: ["ignore", log, log],
    });
    child.unref();
    return child;
  });
}
