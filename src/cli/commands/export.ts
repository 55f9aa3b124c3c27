import { writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { EXIT } from "../../engine/stops.ts";
import { type Example, examplesOf } from "../../learn/export/examples.ts";
import type { ExportFormat } from "../../learn/export/formats.ts";
import { JSON_VERSION } from "../../library/json.ts";
import { TrackPaths } from "../../store/paths.ts";
import { chooseTrack, readRegistry } from "../../store/registry.ts";
import { followLinks, replaceVia, withOpenFile } from "../../system/files.ts";
import { redactedJson } from "../../system/redact.ts";
import { counted } from "../../system/text.ts";
import { type CommonOptions, fileToWrite, printWarnings, projectToRead } from "../context.ts";
import { printJson, printProgress } from "../output/print.ts";

interface ExportOptions extends CommonOptions {
  format: ExportFormat;
  out?: string;
}

const WHY_NONE: Record<ExportFormat, string> = {
  sft: "An example needs work that checks or a reviewer accepted, in this checkout.",
  preference: "A pair needs a refused and then an accepted attempt at one task, in this checkout.",
};

export async function exportTrajectories(options: ExportOptions): Promise<number> {
  const { format, out, track, json } = options;
  const project = await projectToRead(options);
  const registry = readRegistry(project);
  const ids = track ? [chooseTrack(registry, track)] : registry.ids;
  const examples = examplesOf(
    ids.map((id) => new TrackPaths(project, id)),
    format,
    (message) => printWarnings([message]),
  );

  const count = out ? writeExamples(out, examples) : sendEach(examples, printJson);
  if (json && out) printJson({ format, examples: count, file: resolve(out) });
  printProgress(`Exported ${counted(count, "example")}${out ? ` to ${out}` : ""}.`);
  if (count === 0) printProgress(WHY_NONE[format]);
  return EXIT.ok;
}

function writeExamples(out: string, examples: Iterable<Example>): number {
  const file = fileToWrite(
    out,
    "Name a file, such as train.jsonl, or drop --out to write to stdout.",
  );
  let count = 0;
  replaceVia(followLinks(file), (temporary) =>
    withOpenFile(temporary, "w", (fd) => {
      count = sendEach(examples, (example) =>
        writeFileSync(fd, `${redactedJson({ version: JSON_VERSION, ...example })}\n`),
      );
    }),
  );
  return count;
}

function sendEach(examples: Iterable<Example>, send: (example: Example) => void): number {
  let count = 0;
  for (const example of examples) {
    send(example);
    count++;
  }
  return count;
}
