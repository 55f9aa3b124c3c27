import { EXIT } from "../../engine/stops.ts";
import { isInfrastructure } from "../../learn/failure-kind.ts";
import type { Changed } from "../../learn/memory/changes.ts";
import { applyDecisions, askCurator } from "../../learn/memory/curator.ts";
import { chosenTrack } from "../../library/project.ts";
import { readEvents } from "../../store/bus.ts";
import { readAgentText, readGoal } from "../../store/track.ts";
import { clip, counted, KIB } from "../../system/text.ts";
import { runBackgroundJobCommand } from "../background-job.ts";
import { projectToChange } from "../context.ts";
import type { RunOptions } from "../flags.ts";
import { printJson, printResult } from "../output/print.ts";
import { observationAsJson } from "./memory.ts";

const CURATED_EVENTS = 20;

/** Curates a track's latest failures and its reflection, whatever `memory` is set to. */
export async function memoryCurate(options: RunOptions): Promise<number> {
  const project = await projectToChange(options);
  const track = chosenTrack(project, options);
  const errors = readEvents(project).events.filter(
    (event) =>
      event.track === track.id &&
      event.type === "task.error" &&
      !isInfrastructure(event.failure_class ?? "unknown_failure"),
  );
  const findings = [
    ...errors.slice(-CURATED_EVENTS).map(({ error }) => error),
    ...track.progress.feedback,
    readAgentText(track.paths.reflection),
  ].flatMap((finding) => finding || []);

  const show = (changed: Changed[]): void => {
    if (options.json) {
      printJson({
        changes: changed.map(({ what, observation }) => ({
          what,
          ...observationAsJson(project, observation),
        })),
      });
    } else {
      printResult(
        findings.length > 0
          ? `${counted(changed.length, "observation")} changed.`
          : `${track.id} has no failures and no reflection to curate.`,
      );
    }
  };
  if (findings.length === 0) {
    show([]);
    return EXIT.ok;
  }

  const curation = {
    subject: clip(readGoal(track), 4 * KIB),
    outcome: `The track is ${track.meta.status}.`,
    findings,
    track: track.id,
  };
  return runBackgroundJobCommand(
    options,
    { project, name: "curate", title: `Curate ${track.id}`, roles: ["curator"] },
    async (tools) => {
      const answer = await askCurator(tools, curation);
      return answer.ok
        ? { ok: true, reply: applyDecisions(tools, answer.reply, curation) }
        : answer;
    },
    show,
  );
}
