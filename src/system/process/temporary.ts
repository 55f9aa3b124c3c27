import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { TEMPORARY_FOLDER } from "./mark.ts";
import { watchdog } from "./watchdog.ts";

let made = 0;

/** Makes a private folder, which the watchdog removes even if this process is killed. */
export function makeTemporaryFolder(purpose: string): string {
  watchdog.start();
  const folder = join(TEMPORARY_FOLDER, `${purpose}-${++made}`);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  return folder;
}
