import { reportAsJson } from "../../engine/report/as-json.ts";
import { reportAsMarkdown } from "../../engine/report/as-markdown.ts";
import { reportLines } from "../../engine/report/as-text.ts";
import { makeReport } from "../../engine/report/report.ts";
import { EXIT } from "../../engine/stops.ts";
import { chosenTrack } from "../../library/project.ts";
import { makeHtmlReport } from "../../serve/report.ts";
import type { Project } from "../../store/project.ts";
import { readRegistry } from "../../store/registry.ts";
import { InputError } from "../../system/errors.ts";
import { writeAtomic } from "../../system/files.ts";
import { counted } from "../../system/text.ts";
import { backlogOf } from "../../workflows/tasks/backlog-file.ts";
import { type CommonOptions, fileToWrite, printWarnings, projectToRead } from "../context.ts";
import { printDocument, printJson, printResult } from "../output/print.ts";

interface ReportOptions extends CommonOptions {
  html?: string;
  markdown?: boolean;
  /** A time, in milliseconds since 1970. */
  since?: number;
}

export async function report(options: ReportOptions): Promise<number> {
  const project = await projectToRead(options);
  if (options.html !== undefined) return writeHtml(project, options.html, options);

  const ids = options.track === undefined ? readRegistry(project).ids : [options.track];
  if (ids.length === 0)
    throw new InputError("there is no track yet", "Make one with `./loop new ID --from PRD.md`.");
  // One track that cannot be read does not hide the others.
  const tracks = ids.flatMap((id) => {
    try {
      const track = chosenTrack(project, { track: id });
      if (track.settings.workflow === "tasks") backlogOf(track);
      return track;
    } catch (error) {
      if (ids.length === 1 || !(error instanceof InputError)) throw error;
      printWarnings([`Track ${id} is left out: ${error.message}`]);
      return [];
    }
  });

  const made = await makeReport(tracks, { sinceMs: options.since, cwd: process.cwd() });
  if (options.json) printJson(reportAsJson(made));
  else if (options.markdown) printDocument(reportAsMarkdown(made));
  else for (const [text, tone] of reportLines(made, "whole")) printResult(text, tone);
  return EXIT.ok;
}

async function writeHtml(project: Project, name: string, options: ReportOptions): Promise<number> {
  const file = fileToWrite(name, "Name a file, such as report.html.");
  const { html, tracks, records } = await makeHtmlReport(project, options.track);
  writeAtomic(file, html);
  if (options.json) printJson({ file, tracks, records });
  else printResult(`Wrote ${name}: ${counted(tracks, "track")}, ${counted(records, "record")}.`);
  return EXIT.ok;
}
