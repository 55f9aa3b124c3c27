// A background job is model work that belongs to no track, such as writing skills. It runs as one attempt
// of a hidden track, and so has routing, budgets, the guard, a record and recovery like any other.

import { stringify } from "yaml";
import { requireCandidates } from "../agents/routing/candidates.ts";
import type { Answer } from "../attempt/agents.ts";
import type { Attempt } from "../attempt/attempt.ts";
import { STOPPED } from "../attempt/stop.ts";
import type { Opening } from "../attempt/workflow.ts";
import { backUpAll } from "../store/backup.ts";
import { writeIgnoreFiles } from "../store/ignore-files.ts";
import { backgroundJobId, TrackPaths } from "../store/paths.ts";
import { readRegistry } from "../store/registry.ts";
import type { Role } from "../store/settings/schema.ts";
import { loadTrack, readMeta, routingOf, type Track } from "../store/track.ts";
import { updateMeta } from "../store/transaction.ts";
import { isFile, writeAtomic } from "../system/files.ts";
import { hashOf } from "../system/hash.ts";
import { inTemporaryCheckout } from "../workspace/checkout/temporary-checkout.ts";
import { runAttempt } from "./iteration.ts";
import { newRun, type SessionRequest, watchForStop } from "./session.ts";
import { metaAfter } from "./stops.ts";
import { withTrackLock } from "./track-lock.ts";

export interface BackgroundJobRequest
  extends Pick<SessionRequest, "project" | "flags" | "emit" | "controller"> {
  /** Such as "skills". It is the `task_type` of its events. */
  name: string;
  title: string;
  roles: [Role, ...Role[]];
  /**
   * The track that the job works for. The caller holds its lock. The job uses that track's settings
   * and code, and spends from its budget.
   */
  serves?: Track;
}

/** `work` may call only read-only roles. They see the last commit, in a temporary checkout. */
export async function runBackgroundJob<T>(
  request: BackgroundJobRequest,
  work: (attempt: Attempt) => Promise<Answer<T>>,
): Promise<Answer<T>> {
  const { project, flags, emit, controller, name, title, roles, serves } = request;
  const paths = new TrackPaths(project, backgroundJobId(name));
  for (const role of roles) {
    requireCandidates(serves ?? routingOf(readRegistry(project), flags), role);
  }

  return withTrackLock(paths, emit, async () => {
    await writeIgnoreFiles(project, "any");
    if (!isFile(paths.meta)) {
      writeAtomic(
        paths.meta,
        stringify({ id: paths.id, task_type: name, created_at: new Date().toISOString() }),
      );
    }
    updateMeta(paths, { ...metaAfter(undefined), spent: serves?.meta.spent });
    backUpAll(project);

    // Not in the user's folder: any change during a read-only call is undone, and the user may be
    // editing there.
    return inTemporaryCheckout(paths, serves?.paths.checkout ?? project, async () => {
      const opening: Opening = {
        role: roles[0],
        prompt: "",
        notes: [],
        task: { id: name, title, isNew: true },
      };
      const run = newRun(paths, { emit, controller, requireVerified: false }, () => opening);
      let done: Answer<T> | undefined;

      const own = loadTrack(readRegistry(project), paths.id, flags);
      const track = serves ? { ...own, settings: { ...serves.settings, task_type: name } } : own;
      const stopWatching = watchForStop(paths, controller);
      const { stop } = await runAttempt(track, run, opening, async (attempt) => {
        done = await work(attempt);
        return done.ok
          ? { counts: true, fingerprint: hashOf(attempt.work.now) }
          : { counts: false, stop: done.stop };
      }).finally(stopWatching);
      if (serves) updateMeta(serves.paths, { spent: readMeta(paths).value.spent });
      return done ?? { ok: false, stop: stop ?? STOPPED };
    });
  });
}
