import { Command } from "commander";
import { readJson } from "../system/files.ts";
import { packageFile } from "../system/package.ts";
import { withProjectFlags } from "./flags.ts";
import { addAlwaysOn } from "./groups/always-on.ts";
import { addFleet } from "./groups/fleet.ts";
import { addLearning } from "./groups/learning.ts";
import { addLooking } from "./groups/looking.ts";
import { addRunning } from "./groups/running.ts";
import { addSettingUp } from "./groups/setting-up.ts";
import { addSteering } from "./groups/steering.ts";
import { addHelp } from "./help.ts";
import { explainMistakes } from "./usage.ts";

/** In the order that help shows them. */
const GROUPS = [
  addSettingUp,
  addRunning,
  addLooking,
  addSteering,
  addLearning,
  addAlwaysOn,
  addFleet,
];

export function buildProgram(): Command {
  const program = new Command("./loop")
    .description("Drives a coding agent toward a goal, one verified iteration at a time.")
    .version(
      readJson<{ version: string }>(packageFile("package.json"))?.version ?? "unknown",
      "-V, --version",
      "print the version",
    );
  withProjectFlags(program)
    .option("--json", "print JSON")
    .configureOutput({ outputError: () => {} });

  // Commands inherit the settings of help, so these come first.
  addHelp(program);
  for (const addGroup of GROUPS) addGroup(program);
  explainMistakes(program);
  return program;
}
