import { backlogFrom, createTrack } from "../../engine/create-track.ts";
import { issueQueryIn } from "../../engine/issues/fetch.ts";
import { trackCommand } from "../../engine/next-command.ts";
import { EXIT } from "../../engine/stops.ts";
import { chosenTrack } from "../../library/project.ts";
import { displayPath } from "../../store/project.ts";
import { readRegistry } from "../../store/registry.ts";
import { readableTracks, type Track } from "../../store/track.ts";
import { isFile } from "../../system/files.ts";
import { counted } from "../../system/text.ts";
import { describeIgnored, ignoreOwnFilesInPrettier } from "../../verify/prettier-ignore.ts";
import { backlogOf } from "../../workflows/tasks/backlog-file.ts";
import { type CommonOptions, printWarning, printWarnings, projectToChange } from "../context.ts";
import { printJson, printNext, printResult } from "../output/print.ts";

interface NewOptions extends CommonOptions {
  goal?: string;
  from?: string;
  backlogFormat?: string;
  workflow?: string;
  check?: string[];
}

export async function newTrack(options: NewOptions, id: string): Promise<number> {
  const project = await projectToChange(options);
  const { from, directory: cwd = ".", backlogFormat: format } = options;
  const backlog = from
    ? await backlogFrom(project, { from, cwd, format }, printWarning)
    : undefined;
  await createTrack(project, {
    id,
    goal: options.goal,
    workflow: options.workflow,
    checks: options.check,
    ...backlog,
    backlogFormat: options.backlogFormat,
  });

  const track = chosenTrack(project, { track: id });
  const folder = displayPath(project, track.paths.folder);
  const commandsOf = ({ settings }: Track): string[] => settings.checks.map(({ run }) => run);
  const checks = commandsOf(track);
  const allChecks = readableTracks(readRegistry(project)).flatMap(commandsOf);
  const ignored = ignoreOwnFilesInPrettier(project, allChecks);
  const next = trackCommand(track);
  printWarnings([...track.warnings, ...(backlog ? backlogOf(track).warnings : [])]);
  if (options.json) {
    printJson({ track: id, folder, checks, prettier_ignored: ignored, next });
    return EXIT.ok;
  }
  const isTasks = track.settings.workflow === "tasks";
  printResult(`Created ${folder}. ${whereTheGoalIs(track)}`);
  if (checks.length > 0) printResult(`Checks: ${checks.join("; ")}`);
  else {
    printResult(
      `It has no checks, so ${isTasks ? "only the Coach" : "nothing"} can verify it. List some under \`checks:\` in ${folder}/meta.yaml.`,
      "warn",
    );
  }
  if (ignored.length > 0) printResult(describeIgnored(ignored));
  printNext(next);
  return EXIT.ok;
}

function whereTheGoalIs(track: Track): string {
  const { settings, paths } = track;
  if (issueQueryIn(settings.backlog))
    return `${settings.backlog} gives ${counted(backlogOf(track).tasks.length, "task")} now, and each run looks again.`;
  if (settings.workflow === "tasks") return `Its tasks are in ${settings.backlog}.`;
  return isFile(paths.completion)
    ? "The goal is in current.md, and what done means in completion.md."
    : "The goal is in current.md.";
}
