import type { Command } from "commander";
import { WORKFLOW_NAMES } from "../../store/settings/schema.ts";
import { someText, withChecks } from "../flags.ts";
import { refusingWords } from "../usage.ts";
import { add } from "./add.ts";

export function addSettingUp(program: Command): void {
  program.commandsGroup("Set up:");

  add(
    program,
    "init",
    "set up trackloop in this repository",
    async () => (await import("../commands/init.ts")).init,
  )
    .option("--agent <name>", "the agent to use", someText)
    .option("--from <file>", "also create a track for a task file, or issues:LABEL", someText)
    .option("--backlog-format <name>", "how to read the task file, such as checklist", someText)
    .option(
      "--workflow <name>",
      "with `tasks`, also write AGENTS.md and .checkpoint.json",
      someText,
    );

  const create = add(
    program,
    "new <id>",
    "create a track for a goal or a task file",
    async () => (await import("../commands/new.ts")).newTrack,
  )
    .option("--goal <text>", "what the agent should achieve")
    .option("--from <file>", "a task file, issues:LABEL or issue:N", someText)
    .option("--backlog-format <name>", "how to read the task file, such as checklist", someText)
    .option("--workflow <name>", WORKFLOW_NAMES.join(", "), someText);
  withChecks(create);

  add(
    program,
    "use <id>",
    "make a track the active one",
    async () => (await import("../commands/use.ts")).use,
  );
  add(
    program,
    "doctor",
    "check settings, git and agents",
    async () => (await import("../commands/doctor.ts")).doctor,
  ).option("--live", "also make one tiny real call to each agent and model");

  add(
    program,
    "clean",
    "remove private checkouts with no unfinished work",
    async () => (await import("../commands/clean.ts")).clean,
  );

  const models = add(
    program,
    "models",
    "show each role's model, and why",
    async () => (await import("../commands/models.ts")).models,
  )
    .option("--agent <name>", "show the choice for a run with this flag", someText)
    .option("--model <id>", "show the choice for a run with this flag", someText);

  add(
    models,
    "sync",
    "update the model that each prompt template names",
    async () => (await import("../commands/models.ts")).syncModels,
  ).option("--check", "change nothing; exit 1 if one is out of date");

  refusingWords(models);

  add(program, "shell-completion <shell>", "print completion for bash, zsh or fish", async () =>
    (await import("../commands/shell-completion.ts")).shellCompletion(program),
  );
}
