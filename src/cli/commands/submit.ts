import { refuseInsideAgent } from "../../engine/answers.ts";
import { EXIT } from "../../engine/stops.ts";
import { queueAddress } from "../../fleet/address.ts";
import { jobFor, originOf } from "../../fleet/collect.ts";
import type { TrackEnding, TrackJob } from "../../fleet/job.ts";
import { TrackQueue } from "../../fleet/queue.ts";
import { type Sent, send } from "../../fleet/submit.ts";
import { waitFor } from "../../fleet/wait.ts";
import { chosenTrack } from "../../library/project.ts";
import { branchOf } from "../../store/checkouts.ts";
import type { Project } from "../../store/project.ts";
import { readRegistry } from "../../store/registry.ts";
import { loadTrack, type Track } from "../../store/track.ts";
import { clock } from "../../system/clock.ts";
import { InputError } from "../../system/errors.ts";
import { shellLine } from "../../system/shell.ts";
import { counted } from "../../system/text.ts";
import { type CommonOptions, isActive, projectToChange } from "../context.ts";
import { printJson, printResult } from "../output/print.ts";
import { reporter } from "../output/progress.ts";
import { exitSoon, HANDOVER_MS, reportTo } from "../queue.ts";

interface SubmitOptions extends CommonOptions {
  queue?: string;
  all?: boolean;
  wait?: boolean;
  stop?: boolean;
  resume?: string | true;
}

const SUBMITTED: Record<Sent, string> = {
  "the track": "queued, on the new branch",
  changes: "queued, with your changes, on",
  nothing: "queued as it stands at the remote, on",
};

export async function submit(options: SubmitOptions): Promise<number> {
  const address = queueAddress(options.queue);
  if (options.resume !== undefined) refuseInsideAgent("submit --resume");
  const [emit, report] = [reporter(options), reportTo(options)];
  const project = await projectToChange(options, emit);
  const tracks = tracksToSubmit(project, options);
  const origin = await originOf(project);
  const text = typeof options.resume === "string" ? options.resume.trim() : undefined;
  const resume = options.resume === undefined ? undefined : { text };

  const queue = await TrackQueue.open(address, origin.remote.name);
  try {
    if (options.stop) {
      for (const { id, paths } of tracks) {
        const isQueued = await queue.withdraw(jobFor(origin, paths));
        const message = isQueued ? "stops after the iteration under way" : "is not in the queue";
        report({ type: "progress", track: id, message });
      }
      return EXIT.ok;
    }

    const jobs: TrackJob[] = [];
    for (const track of tracks) {
      const sent = await send({ origin, track, resume, emit });
      const job = jobFor(origin, track.paths);
      if ((await queue.add(job)) === "active" && sent === "changes") {
        // The worker may be about to finish the job without having seen this push, so add it again.
        await clock.sleep(HANDOVER_MS);
        await queue.add(job);
      }
      jobs.push(job);
      report({
        type: "submitted",
        track: track.id,
        message: `${SUBMITTED[sent]} ${branchOf(track)}`,
      });
    }
    // Some hosted Redis servers refuse to list their clients, and then the count is unknown.
    if ((await queue.withTimeout(queue.jobs.getWorkersCount().catch(() => undefined))) === 0) {
      const message = `No worker serves ${origin.remote.name} yet. Start one with \`trackloop worker --repo URL\`.`;
      report({ type: "warning", message });
    }
    if (!options.wait) return EXIT.ok;

    const endings = await waitFor(queue, jobs, report);
    const codes = tracks.map(({ id }) => showEnding(id, endings.get(id), options));
    return codes.find((code) => code !== EXIT.ok) ?? EXIT.ok;
  } finally {
    await queue.close();
    exitSoon();
  }
}

function tracksToSubmit(project: Project, options: SubmitOptions): Track[] {
  if (!options.all) return [chosenTrack(project, options)];
  if (options.track || options.resume !== undefined) {
    throw new InputError("--all does not go with --track or --resume", "Leave one of them out.");
  }
  const registry = readRegistry(project);
  const tracks = registry.ids.map((id) => loadTrack(registry, id));
  const active = tracks.filter(isActive);
  if (active.length > 0) return active;
  throw new InputError("no track is active", "`./loop status` shows where each stands.");
}

/** Prints how the track ended, and returns its exit code. */
function showEnding(id: string, ending: TrackEnding | undefined, { json }: CommonOptions): number {
  if (!ending) return EXIT.fault;
  const { exit_code, headline, iteration, detail, advice, reason } = ending;
  const branch = branchOf({ id });
  const next = nextAfter(id, ending);
  if (json) printJson({ type: "summary", track: id, branch, ...ending, next });
  else {
    const after = iteration === undefined ? "" : `, after ${counted(iteration, "iteration")}`;
    printResult(`\n${id}: ${headline}${after} (exit ${exit_code})`, exit_code ? "warn" : "good");
    for (const line of [detail, advice]) if (line) printResult(line);
    if (reason === "needs_person" || reason === "no_progress") {
      printResult(
        `To answer in words: ${shellLine(["./loop", "submit", "--track", id])} --resume "…"`,
      );
    }
    printResult(`Next:   ${next}`, "strong");
  }
  return exit_code;
}

function nextAfter(id: string, { exit_code }: TrackEnding): string {
  return shellLine(
    exit_code === EXIT.ok
      ? ["git", "pull", "--no-rebase", "origin", branchOf({ id })]
      : ["./loop", "collect", "--track", id, `../${branchOf({ id }).replace("/", "-")}`],
  );
}
