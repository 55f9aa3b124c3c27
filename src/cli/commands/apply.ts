import { readFileSync } from "node:fs";
import { refuseInsideAgent } from "../../engine/answers.ts";
import { requireOwnFile } from "../../engine/history/own-files.ts";
import { EXIT } from "../../engine/stops.ts";
import { chosenTrack } from "../../library/project.ts";
import { latestDraft } from "../../store/history.ts";
import { displayPath } from "../../store/project.ts";
import { isComplete } from "../../store/track.ts";
import { InputError } from "../../system/errors.ts";
import { followLinks, isFile, writeAtomic } from "../../system/files.ts";
import { saveFiles } from "../../workspace/save.ts";
import { type CommonOptions, fileToWrite, projectToChange } from "../context.ts";
import { printJson, printResult } from "../output/print.ts";

/** Writes a refine track's latest draft to a file, and saves what that replaces. */
export async function apply(options: CommonOptions, name: string): Promise<number> {
  refuseInsideAgent("apply");
  const { id, project, paths, meta, settings } = chosenTrack(
    await projectToChange(options),
    options,
  );
  const draft = latestDraft(paths, meta.iteration);
  if (!draft) {
    throw settings.workflow === "refine"
      ? new InputError(`track "${id}" has no draft yet`, "Run it first.")
      : new InputError(
          `track "${id}" is ${settings.workflow}, and has no drafts`,
          "Its work is in commits. Name a refine track with --track.",
        );
  }
  const file = followLinks(fileToWrite(name, "Name a file, such as essay.md."));
  const bytes = readFileSync(requireOwnFile(project, draft));
  const isSame = isFile(file) && readFileSync(file).equals(bytes);
  const restore = isSame
    ? undefined
    : await saveFiles(project, [file], `replaced by a draft of ${id}`);
  if (!isSame) writeAtomic(file, bytes);

  const from = displayPath(project, draft);
  if (options.json) printJson({ track: id, draft: from, file, restore_command: restore });
  else {
    printResult(
      `${name} now holds ${from}${isComplete(meta) ? "" : ", although the track is not complete"}.`,
    );
    if (restore) printResult(`To bring back what it held: ${restore}`);
  }
  return EXIT.ok;
}
