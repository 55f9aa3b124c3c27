import { randomBytes } from "node:crypto";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { followLinks } from "../files.ts";

const token = randomBytes(8).toString("hex");

/**
 * The name of an environment variable that agents, checks and their descendants inherit, so that
 * they can be found after leaving their process group. The name is unique to this process, so a
 * nested trackloop does not overwrite it.
 */
export const RUN_MARK = `TRACKLOOP_RUN_${token}`;

/** Holds this process's pipes, prompt files and scratch indexes. The watchdog removes it. */
export const TEMPORARY_FOLDER = join(followLinks(tmpdir()), `trackloop-${token}`);
