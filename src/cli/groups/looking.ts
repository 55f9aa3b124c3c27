import type { Command } from "commander";
import { someText } from "../flags.ts";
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
  );

  const plan = program.command("plan").description("check a plan file, with `plan verify FILE`");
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
