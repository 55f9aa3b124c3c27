// Accompanies one run: it sends the notifications, and keeps how the run began and ended.

import type { Emit } from "../../attempt/events.ts";
import { type LastRun, readLastRun, writeLastRun } from "../../store/last-run.ts";
import { LockHeldError } from "../../store/lock.ts";
import { TrackPaths } from "../../store/paths.ts";
import { chooseTrack, readRegistry } from "../../store/registry.ts";
import { metaSchema } from "../../store/settings/schema.ts";
import { isComplete, loadTrack, routingOf, type Track } from "../../store/track.ts";
import { errorMessage, InputError } from "../../system/errors.ts";
import { withoutPasswords } from "../../system/redact.ts";
import type { Outcome } from "../iteration.ts";
import { flagsToKeep, nextCommand, raisedBudget } from "../next-command.ts";
import { Notifier, type Watched } from "../notify/notifier.ts";
import type { SessionRequest } from "../session.ts";
import { STOPS } from "../stops.ts";
import { reportLines, totalsInWords } from "./as-text.ts";
import { makeReport } from "./report.ts";

/** If the track's own files are at fault, the project's settings still say whom to tell. */
function trackToWatch({ project, trackId, flags }: SessionRequest): Watched {
  const registry = readRegistry(project);
  const id = chooseTrack(registry, trackId);
  try {
    return loadTrack(registry, id, flags);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    const paths = new TrackPaths(project, id);
    return { ...routingOf(registry, flags), id, paths, meta: metaSchema.parse({ id }) };
  }
}

export class RunWatch {
  readonly emit: Emit;
  private readonly startedAt = Date.now();
  private readonly notifier: Notifier;
  private readonly earlier: LastRun | undefined;
  private readonly flags: string[];
  private hasWorked = false;

  /** Undefined if tracks.yaml cannot be read. The run itself then says why. */
  static start(request: SessionRequest): RunWatch | undefined {
    try {
      return new RunWatch(trackToWatch(request), request);
    } catch (error) {
      if (error instanceof InputError) return undefined;
      throw error;
    }
  }

  private constructor(
    private readonly before: Watched,
    { emit, requireVerified }: SessionRequest,
  ) {
    this.earlier = readLastRun(before.paths);
    this.flags = flagsToKeep(before, [], requireVerified);
    this.notifier = new Notifier(before, emit);
    this.emit = (event) => {
      emit(event);
      // Written now, so that a run that is killed is resumed within its limits too.
      if (event.type === "iteration.start" && !this.hasWorked) {
        writeLastRun(before.paths, { flags: this.flags });
        this.hasWorked = true;
      }
      this.notifier.see(event);
    };
  }

  /** Nothing is sent if the run did no work, and stopped as the last one did. `more` goes into the message. */
  async ended(track: Track, { stop }: Outcome, more: string[]): Promise<void> {
    if (stop && (this.hasWorked || stop.reason !== this.before.meta.termination_reason)) {
      const { reason, detail, remedy: advice = STOPS[reason].advice } = stop;
      const raised = raisedBudget(track, stop);
      const raisedFlags =
        raised.length > 0 ? [...raised, ...flagsToKeep(track, raised)] : undefined;
      writeLastRun(track.paths, { flags: this.flags, raisedFlags, reason, detail, advice });
      if (track.settings.notify) await this.sendEnd(track, stop, more);
    }
    await this.notifier.finish();
  }

  /** A start that a schedule keeps repeating is refused for the same cause, and is told of once. */
  async failed(error: unknown): Promise<void> {
    const { before, earlier, hasWorked, notifier } = this;
    const detail = withoutPasswords(errorMessage(error));
    const isNews = hasWorked || earlier?.reason !== "refused" || earlier.detail !== detail;
    if (before.settings.notify && isNews && !(error instanceof LockHeldError)) {
      const body = [detail, error instanceof InputError && error.remedy].filter(Boolean).join("\n");
      notifier.send(
        hasWorked
          ? { event: "end", title: "the run failed", body }
          : { event: "refused", title: "the run did not start", body },
      );
      writeLastRun(before.paths, {
        flags: hasWorked || !earlier ? this.flags : earlier.flags,
        reason: "refused",
        detail,
      });
    }
    await notifier.finish();
  }

  private async sendEnd(
    track: Track,
    stop: NonNullable<Outcome["stop"]>,
    more: string[],
  ): Promise<void> {
    const { root: cwd } = track.project;
    const report = await makeReport([track], { sinceMs: this.startedAt, cwd }).catch(
      () => undefined,
    );
    const lines = report
      ? [...reportLines(report, "short").map(([text]) => text), `\n${totalsInWords(report)}`]
      : [];
    this.notifier.send({
      event: "end",
      title: STOPS[stop.reason].headline,
      body: [stop.detail, ...more, ...lines].join("\n"),
      command: isComplete(track.meta) ? undefined : nextCommand(track, stop, { cwd }),
    });
  }
}
