import type { Command } from "commander";
import { someText, withBackgroundJobFlags } from "../flags.ts";
import { add } from "./add.ts";

export function addLooking(program: Command): void {
  program.commandsGroup("Inspect:");

  add(
    program,
    "status",
    "show the status of every track",
    async () => (await import("../commands/status.ts")).status,
  );
  add(
    program,
    "tasks [file]",
    "list a backlog's tasks",
    async () => (await import("../commands/tasks.ts")).listTasks,
  ).option("--backlog-format <name>", "how to read the task file, such as checklist", someText);

  const plan = add(
    program,
    "plan [goal]",
    "turn a goal into a list of tasks",
    async () => (await import("../commands/plan-tasks.ts")).planFromGoal,
  )
    .option("--from <file>", "read the goal from this file", someText)
    .option("--out <file>", "the task file to write", someText)
    .option("--yes", "accept the list, and ask nothing");
  withBackgroundJobFlags(plan);
  add(
    plan,
    "verify <file>",
    "find what is wrong with a plan, with no model",
    async () => (await import("../commands/plan.ts")).planVerify,
  );

  add(
    program,
    "log [n]",
    "show an iteration's prompt, output and checks",
    async () => (await import("../commands/log.ts")).log,
  ).option("-f, --follow", "show a running agent's output as it comes");
  add(
    program,
    "diff [a] [b]",
    "show what changed between two iterations",
    async () => (await import("../commands/diff.ts")).diff,
  );
  add(
    program,
    "report",
    "write the dashboard as one HTML file",
    async () => (await import("../commands/report.ts")).report,
  ).requiredOption("--html <file>", "the file to write", someText);
}
