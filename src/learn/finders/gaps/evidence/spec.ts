import { relative, resolve } from "node:path";
import { readBacklog } from "../../../../backlog/backlog.ts";
import type { Task } from "../../../../backlog/task.ts";
import { readUserText } from "../../../../store/track.ts";
import { InputError } from "../../../../system/errors.ts";
import { isFile, listFolder } from "../../../../system/files.ts";
import { filesMatching } from "../../../../verify/files-matching.ts";
import type { Search } from "../../finder.ts";
import { type Mention, mentionsIn } from "./mentions.ts";

export interface SpecItem extends Mention {
  /** Each `path:line` that names it. */
  where: string[];
  /** True if an unfinished task already covers it. */
  isPlanned: boolean;
}

const USUAL_SPEC = /^(specs?|specification|prd|requirements|api|routes)([._-].*)?\.(md|markdown)$/i;

/** Everything of one kind that the spec names, without duplicates. */
export function specItems(search: Search, kind: Mention["kind"]): SpecItem[] {
  const unfinished = (tasksOf(search) ?? []).filter(({ done }) => !done);
  const plans = unfinished.flatMap(({ title, description, criteria }) => [
    title,
    description,
    ...criteria,
  ]);
  const planned = new Set(plans.flatMap(mentionsIn).map(labelOf));

  const wanted = new Map<string, SpecItem>();
  for (const file of specFiles(search)) {
    const mentions = mentionsIn(readUserText(search.project, file));
    for (const mention of mentions.filter((each) => each.kind === kind)) {
      const label = labelOf(mention);
      const entry = wanted.get(label) ?? { ...mention, where: [], isPlanned: planned.has(label) };
      const place = `${relative(search.root, file)}:${mention.line}`;
      if (!entry.where.includes(place)) entry.where.push(place);
      wanted.set(label, entry);
    }
  }
  return [...wanted.values()];
}

export function labelOf({ method, name }: Mention): string {
  return method ? `${method} ${name}` : name;
}

function backlogFile({ root, project, settings }: Search): string {
  const inRoot = resolve(root, settings.backlog);
  return isFile(inRoot) ? inRoot : resolve(project.root, settings.backlog);
}

/** Undefined where there is no backlog to read. */
export function tasksOf(search: Search): Task[] | undefined {
  try {
    return readBacklog({ path: backlogFile(search), name: search.settings.backlog }).tasks;
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

function specFiles(search: Search): string[] {
  const { root, settings, track } = search;
  const globs = settings.discovery?.spec;
  if (globs) {
    const files = filesMatching(root, globs).filter(
      (file) => isFile(file) && /(\.(md|mdx|markdown|txt)|\/[^./]+)$/i.test(file),
    );
    if (files.length > 0) return [...new Set(files)].sort();
    throw new InputError(
      `discovery.spec matches no Markdown file: ${globs.join(", ")}`,
      "Write globs from the project's root.",
      track?.placeOf("discovery", "spec"),
    );
  }
  const inFolder = (folder: string, pattern: RegExp): string[] =>
    listFolder(resolve(root, folder))
      .filter((name) => pattern.test(name))
      .map((name) => resolve(root, folder, name));
  const usual = [
    ...inFolder(".", /^readme\.(md|markdown)$/i),
    ...[".", "docs"].flatMap((folder) => inFolder(folder, USUAL_SPEC)),
    ...filesMatching(root, ["{spec,specs}/**/*.md"]),
    backlogFile(search),
  ];
  return [...new Set(usual)].filter(isFile);
}
