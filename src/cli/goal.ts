import { basename, resolve } from "node:path";
import type { Project } from "../store/project.ts";
import { readUserText } from "../store/track.ts";
import { InputError } from "../system/errors.ts";
import { isFile } from "../system/files.ts";
import type { CommonOptions } from "./context.ts";

/** The goal of `plan` or `build`, typed or read from --from. `name` is what to name its track after. */
export function goalFrom(
  project: Project,
  { from, directory = "." }: CommonOptions & { from?: string },
  written: string | undefined,
  command: string,
): { goal: string; name: string } {
  const typed = written?.trim() ?? "";
  const remedy = `Say what you want: ./loop ${command} "Add CSV export", or name a file with --from.`;
  if (!from) {
    if (typed) return { goal: typed, name: typed };
    throw new InputError("the goal is empty", remedy);
  }
  const file = resolve(directory, from);
  if (!isFile(file))
    throw new InputError(`${from} was not found`, "Check the path given with --from.");
  const text = readUserText(project, file).trim();
  if (!text) throw new InputError("the goal is empty", remedy, { file: from });
  return {
    goal: typed ? `${typed}\n\n${text}` : text,
    name: typed || basename(file).replace(/\.\w+$/, ""),
  };
}
