import { command, trackCommand } from "../../engine/next-command.ts";
import { EXIT } from "../../engine/stops.ts";
import { pendingApprovals } from "../../store/approvals.ts";
import { TrackPaths } from "../../store/paths.ts";
import type { Project } from "../../store/project.ts";
import { chooseTrack, readRegistry } from "../../store/registry.ts";
import type { Approval } from "../../store/settings/schema.ts";
import { readMeta } from "../../store/track.ts";
import { InputError } from "../../system/errors.ts";
import { bullets } from "../../system/text.ts";
import { type CommonOptions, printWarnings, projectToRead } from "../context.ts";
import { indented, printJson, printResult } from "../output/print.ts";

export interface Waiting extends Approval {
  track: string;
}

export function findWaiting(project: Project, options: CommonOptions): Waiting[] {
  const registry = readRegistry(project);
  return (options.track ? [chooseTrack(registry, options.track)] : registry.ids).flatMap(
    (track) => {
      try {
        return pendingApprovals(readMeta(new TrackPaths(project, track)).value).map((approval) => ({
          ...approval,
          track,
        }));
      } catch (error) {
        if (!(error instanceof InputError) || options.track) throw error;
        printWarnings([`Track ${track} was skipped: ${error.message}`]);
        return [];
      }
    },
  );
}

export async function pending(options: CommonOptions): Promise<number> {
  const project = await projectToRead(options);
  const waiting = findWaiting(project, options);
  if (options.json) printJson({ pending: waiting });
  else if (waiting.length === 0) printResult("Nothing waits for a person.");
  else for (const item of waiting) printWaiting(project, item);
  return EXIT.ok;
}

function printWaiting(
  project: Project,
  { id, track, task, kind, question, evidence }: Waiting,
): void {
  printResult(`${id}  ${track}${task ? `, task ${task}` : ""}: ${question}`, "strong");
  if (evidence.length > 0) printResult(indented(bullets(evidence)));
  const ways = [
    ...(kind === "question" ? [trackCommand({ project, id: track }, "resume", "your answer")] : []),
    command(project, "approve", id),
    command(project, "reject", id),
  ];
  printResult(`  Answer with: ${ways.join("  or  ")}\n`);
}
