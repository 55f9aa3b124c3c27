import { type Command, Option } from "commander";
import { SCHEDULERS } from "../../serve/export/schedulers.ts";
import { port, someText } from "../flags.ts";
import { add } from "./add.ts";

const DEFAULT_PORT = 4747;

export function addAlwaysOn(program: Command): void {
  program.commandsGroup("Schedule:");

  add(
    program,
    "serve",
    "serve the dashboard, and run scheduled jobs",
    async () => (await import("../commands/serve.ts")).serve,
  ).option("--port <n>", "the port to listen on; 0 picks a free port", port, DEFAULT_PORT);

  const projects = program
    .command("projects")
    .description("choose the projects that scheduled jobs work on");
  const load = () => import("../commands/projects.ts");
  add(projects, "add [dir]", "register a project", async () => (await load()).projectsAdd);
  add(
    projects,
    "scan <dir>",
    "find projects below a folder",
    async () => (await load()).projectsScan,
  ).option("--add", "register every project found");
  add(projects, "list", "show the registered projects", async () => (await load()).projectsList);
  add(
    projects,
    "remove [dir]",
    "unregister a project, by folder or name",
    async () => (await load()).projectsRemove,
  );

  add(
    program,
    "tick",
    "run one iteration in the next registered project",
    async () => (await import("../commands/tick.ts")).tick,
  )
    .option("--all", "run one iteration in each project")
    .addOption(
      new Option("--reviews", "run only the delayed reviews that are due").conflicts("all"),
    )
    .option("--quiet", "print only warnings and the outcomes");
  add(
    program,
    "schedule",
    "show the schedule, or print it for a scheduler",
    async () => (await import("../commands/schedule.ts")).schedule,
  )
    .addOption(
      new Option("--print <scheduler>", "print the files for this scheduler").choices(SCHEDULERS),
    )
    .option("--out <dir>", "write the scheduler's files to this folder", someText);
}
