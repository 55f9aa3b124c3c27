import { randomBytes } from "node:crypto";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { followLinks } from "../files.ts";

const token = randomBytes(8).toString("hex");

/**
 * The name of a variable that every process we start inherits, by which it can be found after it
 * left its group. The name itself is unique, so that a nested trackloop keeps the outer one's.
 */
export const RUN_MARK = `TRACKLOOP_RUN_${token}`;

/** Holds this process's pipes, prompt files and scratch indexes. The watchdog removes it. */
export const TEMPORARY_FOLDER = join(followLinks(tmpdir()), `trackloop-${token}`);
