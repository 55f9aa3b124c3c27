import { STOPS } from "../engine/stops.ts";
import { dailyBudgetStop } from "../serve/daily-budget.ts";
import { isRegistered } from "../serve/projects/checkpoint.ts";
import { readRegistry } from "../store/registry.ts";
import { projectToRead } from "./context.ts";
import type { RunOptions } from "./flags.ts";
import { printJson, printResult } from "./output/print.ts";

/** Implements `--scheduled`: the command runs only in a registered project, within its daily budget. */
export function schedulable(
  command: (options: RunOptions) => Promise<number>,
): (options: RunOptions & { scheduled?: boolean }) => Promise<number> {
  return async (options) => {
    if (!options.scheduled) return command(options);
    const project = await projectToRead(options);
    const detail = isRegistered(project.root)
      ? dailyBudgetStop(readRegistry(project))
      : "This project is not registered. `./loop projects add` does that.";
    if (!detail) return command(options);

    const { exitCode } = STOPS.budget;
    if (options.json) printJson({ type: "summary", exit_code: exitCode, reason: "budget", detail });
    else printResult(`Not run. ${detail}`, "warn");
    return exitCode;
  };
}
