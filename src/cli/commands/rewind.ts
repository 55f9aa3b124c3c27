import { refuseInsideAgent } from "../../engine/answers.ts";
import { trackCommand } from "../../engine/next-command.ts";
import { rewind as rewindTrack } from "../../engine/rewind.ts";
import { EXIT } from "../../engine/stops.ts";
import { withTrackLock } from "../../engine/track-lock.ts";
import { chosenTrack } from "../../library/project.ts";
import { shortList } from "../../system/text.ts";
import { type CommonOptions, chosenPaths, projectToChange } from "../context.ts";
import { iterationNumber } from "../flags.ts";
import { printJson, printNext, printResult } from "../output/print.ts";
import { reportPlainly } from "../output/progress.ts";

export async function rewind(options: CommonOptions, written: string): Promise<number> {
  refuseInsideAgent("rewind");
  const iteration = iterationNumber(written);
  const project = await projectToChange(options);
  const paths = chosenPaths(project, options);
  const rewound = await withTrackLock(paths, reportPlainly, () =>
    rewindTrack(chosenTrack(project, options), iteration),
  );

  const next = trackCommand(paths);
  if (options.json) {
    printJson({ track: paths.id, iteration, ...rewound, next });
    return EXIT.ok;
  }
  const { files, restore_command, kept_in } = rewound;
  printResult(
    `${paths.id} is back at ${iteration > 0 ? `the end of iteration ${iteration}` : "its start"}.`,
  );
  if (files.length > 0) printResult(`Undone: ${shortList(files)}`);
  if (restore_command) printResult(`To bring these files back: ${restore_command}`);
  if (kept_in) printResult(`The later drafts and records are in ${kept_in}.`);
  printNext(next);
  return EXIT.ok;
}
