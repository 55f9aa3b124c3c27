import { symlinkSync } from "node:fs";
import { basename, join } from "node:path";
import { stringify } from "yaml";
import { BUILT_IN_AGENTS, installedAgents, unknownAgent } from "../agents/agent.ts";
import { emptyCheckpoint } from "../backlog/checkpoint.ts";
import type { ForgeContext } from "../forge/connect.ts";
import { copyEditorSchemas } from "../store/editor-schemas.ts";
import { writeIgnoreFiles } from "../store/ignore-files.ts";
import type { Project } from "../store/project.ts";
import { readRegistry } from "../store/registry.ts";
import { renderStarterFile } from "../store/templates.ts";
import { loadTrack } from "../store/track.ts";
import { lstatIfPresent, replaceVia, writeFlushed } from "../system/files.ts";
import { packageFile } from "../system/package.ts";
import { slugOf } from "../system/slug.ts";
import { findTestCommand } from "../verify/test-command.ts";
import { findUsualCommands } from "../verify/usual-commands.ts";
import { backlogFrom, createTrack, type NewTrack, refuseUnknownWorkflow } from "./create-track.ts";

export interface SetUpReport {
  created: string[];
  kept: string[];
  agent: string | null;
  installed_agents: string[];
  test_command: string | null;
  allow_commands: string[];
  /** The tasks track, if one was asked for. */
  track?: string;
}

export interface SetUpRequest {
  agent?: string | undefined;
  workflow?: string | undefined;
  /** A task file, from the project's root, or issues. */
  from?: string | undefined;
  backlogFormat?: string | undefined;
}

/** Writes tracks.yaml and the two entry scripts. It overwrites nothing. */
export async function setUpProject(
  project: Project,
  request: SetUpRequest,
  emit: ForgeContext["emit"] = () => {},
): Promise<SetUpReport> {
  const { agent: askedAgent, workflow, from, backlogFormat } = request;
  refuseUnknownWorkflow(workflow);
  const backlog = from
    ? await backlogFrom(project, { from, cwd: project.root, format: backlogFormat }, emit)
    : undefined;
  if (askedAgent && !BUILT_IN_AGENTS.includes(askedAgent)) {
    throw unknownAgent(askedAgent, BUILT_IN_AGENTS);
  }
  const installed = installedAgents(project.root);
  const agent = askedAgent ?? installed[0] ?? null;
  const testCommand = findTestCommand(project.root) ?? null;
  const commands = findUsualCommands(project.root);
  const values = {
    allow_commands: `# Besides the checks and reading git, agents may run these. * stands for any text.\n${commands.length > 0 ? stringify({ allow_commands: commands }).trimEnd() : "# allow_commands: [make build]"}`,
    agent: agent
      ? `agent: ${agent}`
      : "# With no agent set, the first one found on the PATH is used.\n# agent: claude",
    checks: `# A track is done only when these pass.\n${testCommand ? stringify({ checks: [testCommand] }).trimEnd() : "# checks: [make test]"}`,
  };

  const report: SetUpReport = {
    created: [],
    kept: [],
    agent,
    installed_agents: installed,
    test_command: testCommand,
    allow_commands: commands,
  };
  const create = (name: string, content: string, mode?: number): void => {
    const file = join(project.root, name);
    const exists = lstatIfPresent(file) !== undefined;
    report[exists ? "kept" : "created"].push(name);
    if (!exists) replaceVia(file, (temporary) => writeFlushed(temporary, content, mode));
  };
  create("tracks.yaml", renderStarterFile("tracks.yaml", values));
  for (const name of ["loop", "runner"]) create(name, renderStarterFile(name), 0o755);

  const wantsTemplates = !backlog && workflow?.toLowerCase() === "tasks";
  if (wantsTemplates) {
    create("AGENTS.md", renderStarterFile("AGENTS.md", { project: basename(project.root) }));
    create(
      ".checkpoint.json",
      `${JSON.stringify(emptyCheckpoint(basename(project.root)), null, 2)}\n`,
    );
  }
  if (backlog || wantsTemplates) {
    report.track = await tasksTrackFor(project, {
      backlog: "AGENTS.md",
      ...backlog,
      backlogFormat,
    });
  }
  await writeIgnoreFiles(project, "any");
  copyEditorSchemas(project);
  // The entry scripts get committed, so they cannot hold a local path. They follow this ignored
  // link.
  replaceVia(join(project.loopFolder, "program"), (link) =>
    symlinkSync(packageFile("dist", "loop.cjs"), link),
  );
  return report;
}

/** Creates a tasks track named after the file, unless one for that file exists already. */
async function tasksTrackFor(
  project: Project,
  wanted: Pick<NewTrack, "backlogFormat" | "forgeTasks"> & { backlog: string },
): Promise<string> {
  const { backlog } = wanted;
  const registry = readRegistry(project);
  const stem = backlog === "AGENTS.md" ? "tasks" : slugOf(basename(backlog).replace(/\.\w+$/, ""));
  for (let twin = 1; ; twin++) {
    const id = twin > 1 ? `${stem}-${twin}` : stem;
    if (!registry.ids.includes(id)) {
      await createTrack(project, { id, workflow: "tasks", ...wanted });
      return id;
    }
    const { settings } = loadTrack(registry, id);
    if (settings.workflow === "tasks" && settings.backlog === backlog) return id;
  }
}
