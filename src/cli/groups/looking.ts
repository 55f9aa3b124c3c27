import { type Command, Option } from "commander";
import { instant, someText, withBackgroundJobFlags } from "../flags.ts";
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
    "list the tasks of the track, a file or issues:LABEL",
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
  )
    .option("-f, --follow", "show a running agent's output as it comes")
    .option("--task <id>", "tell this task's story instead", someText);
  add(
    program,
    "diff [a] [b]",
    "show what changed between two iterations",
    async () => (await import("../commands/diff.ts")).diff,
  ).option("--task <id>", "show this task's change instead", someText);
  add(
    program,
    "report",
    "show what needs you, what landed, and what it cost",
    async () => (await import("../commands/report.ts")).report,
  )
    .option(
      "--since <time>",
      "a span such as 12h, or a date; by default, the last day of work",
      instant,
    )
    .addOption(new Option("--markdown", "print Markdown").conflicts(["json", "html"]))
    .addOption(
      new Option("--html <file>", "write the dashboard as one HTML file")
        .argParser(someText)
        .conflicts("since"),
    );
}
