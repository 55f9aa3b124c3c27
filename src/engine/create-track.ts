import { basename, dirname, join, resolve } from "node:path";
import { stringify } from "yaml";
import { readBacklog } from "../backlog/backlog.ts";
import { withTasksFolder } from "../backlog/folder.ts";
import type { ForgeContext } from "../forge/connect.ts";
import { backUp } from "../store/backup.ts";
import { copyEditorSchemas } from "../store/editor-schemas.ts";
import { writeIgnoreFiles } from "../store/ignore-files.ts";
import { TrackPaths } from "../store/paths.ts";
import { displayPath, type Project } from "../store/project.ts";
import { addToRegistry, type Registry, readRegistry } from "../store/registry.ts";
import { isTrackId, TRACK_ID_WANTED } from "../store/settings/fields.ts";
import {
  type CheckAsWritten,
  metaSchema,
  type Optimize,
  WORKFLOW_NAMES,
  type WrittenSettings,
} from "../store/settings/schema.ts";
import { validate } from "../store/settings/validate.ts";
import { YamlFile } from "../store/settings/yaml-file.ts";
import { withStateLock } from "../store/state-lock.ts";
import { renderStarterFile } from "../store/templates.ts";
import { type Track, trackFrom } from "../store/track.ts";
import { InputError } from "../system/errors.ts";
import { followLinks, lstatIfPresent, statIfPresent, writeAtomic } from "../system/files.ts";
import { suggestName } from "../system/nearest.ts";
import { oneLine } from "../system/text.ts";
import { editRegistry } from "../verify/guard.ts";
import { issueQueryIn } from "./issues/fetch.ts";
import { previewIssues } from "./issues/preview.ts";

export interface NewTrack {
  id: string;
  /** Optional for a tasks track, whose goal is to finish its backlog. */
  goal?: string | undefined;
  workflow?: string | undefined;
  checks?: CheckAsWritten[] | undefined;
  /** The task file's path from the project's root. */
  backlog?: string | undefined;
  backlogFormat?: string | undefined;
  /** For a backlog of issues, the file of those that were just fetched. */
  forgeTasks?: string | undefined;
  optimize?: Optimize | undefined;
  /** Settings to copy from another track's meta.yaml. */
  rules?: Pick<WrittenSettings, "protect" | "tests" | "setup" | "baseline">;
}

const TOPIC_LIMIT = 80;

export async function createTrack(project: Project, wanted: NewTrack): Promise<void> {
  const paths = new TrackPaths(project, wanted.id);
  refuseFaults(paths, wanted);
  const files = {
    [paths.goal]: `${goalOf(wanted)}\n`,
    ...(isRefine(wanted) && {
      [paths.completion]: renderStarterFile("completion.md"),
      [paths.next]: "Read the goal, and take the first step.\n",
      [join(paths.artifacts, ".gitkeep")]: "",
    }),
    [join(paths.history, ".gitkeep")]: "",
    [paths.meta]: metaText(wanted),
  };
  withStateLock(project, () => {
    refuseFaults(paths, wanted); // again, now that no other `new` can come between
    for (const [file, text] of Object.entries(files)) writeAtomic(file, text);
    backUp(project, Object.keys(files));
    editRegistry(project, (file) => addToRegistry(file, wanted.id));
  });
  await writeIgnoreFiles(project, wanted.id);
  if (wanted.forgeTasks) writeAtomic(paths.forgeTasks, wanted.forgeTasks);
  copyEditorSchemas(project);
}

/** The track as `createTrack` would make it, for a dry run. */
export function unsavedTrack(registry: Registry, wanted: NewTrack, flags: WrittenSettings): Track {
  const paths = new TrackPaths(registry.project, wanted.id);
  refuseFaults(paths, wanted);
  const file = YamlFile.exactly(metaText(wanted), "meta.yaml");
  return {
    ...trackFrom(registry, paths, { file, ...validate(file, metaSchema) }, flags),
    goal: goalOf(wanted),
  };
}

function isRefine(wanted: NewTrack): boolean {
  return !isTasks(wanted) && (wanted.workflow ?? "refine").toLowerCase() === "refine";
}

function isTasks({ workflow, backlog }: NewTrack): boolean {
  return workflow ? workflow.toLowerCase() === "tasks" : backlog !== undefined;
}

function goalOf(wanted: NewTrack): string {
  return (
    wanted.goal?.trim() ||
    (isTasks(wanted) ? `Finish the tasks in ${wanted.backlog ?? "the backlog"}.` : "")
  );
}

export function refuseUnknownWorkflow(workflow: string | undefined): void {
  if (!workflow || WORKFLOW_NAMES.some((name) => name === workflow.toLowerCase())) return;
  throw new InputError(
    `there is no workflow "${workflow}"`,
    suggestName(workflow, [...WORKFLOW_NAMES]),
  );
}

/** Checks that what was given with --from holds tasks. A file's name is resolved from `cwd`. */
export async function backlogFrom(
  project: Project,
  { from, cwd, format }: { from: string; cwd: string; format: string | undefined },
  emit: ForgeContext["emit"],
): Promise<Pick<NewTrack, "forgeTasks"> & { backlog: string }> {
  const query = issueQueryIn(from);
  if (query)
    return { backlog: from, forgeTasks: (await previewIssues(project, from, query, emit)).text };
  return { backlog: backlogNamed(project, resolve(cwd, from), format) };
}

/** The task file's path from the project's root. */
function backlogNamed(project: Project, file: string, format?: string): string {
  const name = displayPath(project, join(followLinks(dirname(file)), basename(file)));
  if (!statIfPresent(file)) {
    throw new InputError(
      `the task file ${name} was not found`,
      'Check the path given with --from, or write the file, with a line "- [ ] what to do" for each task.',
    );
  }
  return readBacklog(withTasksFolder({ path: file, name, format })).name;
}

function refuseFaults({ project, folder }: TrackPaths, wanted: NewTrack): void {
  const { id, workflow, backlog } = wanted;
  if (!isTrackId(id)) {
    throw new InputError(`"${oneLine(id)}" cannot be a track id`, `Write ${TRACK_ID_WANTED}.`);
  }
  refuseUnknownWorkflow(workflow);
  if (!goalOf(wanted)) {
    throw new InputError(
      "the goal is missing",
      'Say what you want with --goal "…", or name a task file with --from.',
    );
  }
  if (backlog && !isTasks(wanted)) {
    throw new InputError(
      "--from names a task file, which only the tasks workflow reads",
      "Leave --workflow out.",
    );
  }
  if (readRegistry(project).ids.includes(id)) {
    throw new InputError(
      `track "${id}" already exists`,
      `Choose another id, or switch to it with \`./loop use ${id}\`.`,
    );
  }
  if (lstatIfPresent(folder)) {
    throw new InputError(
      `${displayPath(project, folder)} already exists`,
      `Choose another id. To use that folder, add \`- id: ${id}\` under \`tracks:\` in tracks.yaml.`,
    );
  }
}

function metaText(wanted: NewTrack): string {
  const { id, workflow, checks, backlog } = wanted;
  const now = new Date().toISOString();
  const meta = {
    id,
    topic: oneLine(goalOf(wanted).split("\n")[0] ?? "", TOPIC_LIMIT),
    status: "active",
    created_at: now,
    updated_at: now,
    iteration: 0,
    termination_reason: "",
    max_iterations_override: null,
    model_override: null,
    criteria: { reflection: [], validation: [], completion: [] },
    workflow: isTasks(wanted) ? "tasks" : workflow?.toLowerCase(),
    backlog,
    backlog_format: wanted.backlogFormat,
    checks: checks?.length ? checks : undefined,
    optimize: wanted.optimize,
    ...wanted.rules,
  };
  return `# yaml-language-server: $schema=../../.loop/cache/meta.schema.json\n${stringify(meta, { lineWidth: 0 })}`;
}
