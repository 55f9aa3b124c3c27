import { REAL_AGENTS } from "../../agents/agent.ts";
import { command, trackCommand } from "../../engine/next-command.ts";
import { type SetUpReport, setUpProject } from "../../engine/set-up.ts";
import { EXIT } from "../../engine/stops.ts";
import { chosenTrack } from "../../library/project.ts";
import { type Project, projectAt } from "../../store/project.ts";
import { describeIgnored, ignoreOwnFilesInPrettier } from "../../verify/prettier-ignore.ts";
import { backlogOf } from "../../workflows/tasks/backlog-file.ts";
import { type CommonOptions, printWarning, printWarnings } from "../context.ts";
import { printJson, printNext, printResult, table } from "../output/print.ts";

interface InitOptions extends CommonOptions {
  agent?: string;
  from?: string;
  backlogFormat?: string;
  workflow?: string;
}

export async function init(options: InitOptions): Promise<number> {
  const project = await projectAt(options.directory ?? ".");
  const report = await setUpProject(project, options, printWarning);
  const ignored = ignoreOwnFilesInPrettier(project);
  const next = nextAfter(project, report);
  if (options.from)
    printWarnings(backlogOf(chosenTrack(project, { track: report.track })).warnings);
  if (options.json) printJson({ root: project.root, ...report, prettier_ignored: ignored, next });
  else {
    printResult(table(rowsOf(report, options)));
    if (ignored.length > 0) printResult(describeIgnored(ignored));
    for (const caveat of caveatsOf(project, report, options)) printResult(caveat, "warn");
    printNext(next);
  }
  return EXIT.ok;
}

function nextAfter(project: Project, { track, kept }: SetUpReport): string {
  if (track) return trackCommand({ project, id: track });
  return kept.includes("tracks.yaml")
    ? command(project, "status")
    : command(project, "new", "ID", "--goal", "what you want");
}

function rowsOf(report: SetUpReport, { from }: InitOptions): string[][] {
  const { created, kept, test_command, allow_commands, track } = report;
  const rows: string[][] = [];
  if (created.length > 0) rows.push(["Created:", created.join(", ")]);
  if (kept.length > 0) rows.push(["Kept:", `${kept.join(", ")} (already there, and not touched)`]);
  if (created.includes("tracks.yaml")) {
    rows.push(
      ["Agent:", agentInWords(report)],
      [
        "Check:",
        test_command ?? "no test command was found. Put yours under `checks:` in tracks.yaml.",
      ],
    );
    if (allow_commands.length > 0) {
      rows.push(["Allowed:", `${allow_commands.join(", ")} (\`allow_commands\` in tracks.yaml)`]);
    }
  }
  if (track) {
    const source = from
      ? `which works through ${from}`
      : "whose tasks go in AGENTS.md. Write yours there first.";
    rows.push(["Track:", `${track}, ${source}`]);
  }
  return rows;
}

function agentInWords({ agent, installed_agents }: SetUpReport): string {
  if (!agent) return `none was found. Install one of ${REAL_AGENTS.join(", ")}.`;
  const others = installed_agents.filter((name) => name !== agent);
  return others.length > 0 ? `${agent} (also installed: ${others.join(", ")})` : agent;
}

function caveatsOf(
  { repository }: Project,
  { kept, track }: SetUpReport,
  { agent }: InitOptions,
): string[] {
  const caveats: string[] = [];
  if (agent && kept.includes("tracks.yaml")) {
    caveats.push(`--agent changed nothing. To switch, write \`agent: ${agent}\` in tracks.yaml.`);
  }
  if (!repository) {
    const cost = track ? "no task can be committed" : "the test guard will be off";
    caveats.push(`This is no git repository, so ${cost}: run \`git init\`, and commit.`);
  }
  return caveats;
}
