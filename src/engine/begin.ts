import { randomUUID } from "node:crypto";
import { type Attempt, createAttempt } from "../attempt/attempt.ts";
import { busEvent } from "../attempt/recorder.ts";
import type { Run } from "../attempt/run.ts";
import type { Opening } from "../attempt/workflow.ts";
import { noteTrial } from "../learn/memory/pending.ts";
import { appendEvent, type BusEvent } from "../store/bus.ts";
import { Journal } from "../store/journal.ts";
import { rememberSecrets } from "../store/known-secrets.ts";
import type { Track } from "../store/track.ts";
import { makeFolder } from "../system/files.ts";
import { knownSecrets } from "../system/redact.ts";
import { raiseGuard } from "../verify/guard.ts";
import { versionOf } from "../workspace/file-copies.ts";
import { withStart } from "./start.ts";

/** Opens the journal and raises the guard. Once this returns, any crash can be recovered from. */
export async function beginAttempt(track: Track, run: Run, opening: Opening): Promise<Attempt> {
  const { paths, meta, settings } = track;
  rememberSecrets(track.project, knownSecrets());
  let progress = structuredClone(track.progress);
  if (opening.task?.isNew) {
    // The user may have changed their own folder since the last task.
    if (!paths.isIsolated) {
      run.workspace.refresh();
      run.snapshot = undefined;
    }
    // The last task may have ended with no ruling. Nothing of it carries over to this one.
    progress = {
      ...progress,
      start: undefined,
      feedback: [],
      trial: undefined,
      uncurated: undefined,
    };
  }
  const now = run.snapshot ?? (await run.workspace.snapshot());
  const isStartKnown = run.snapshot && progress.start;
  progress = isStartKnown
    ? { ...progress, end: undefined }
    : await withStart(track, run.workspace, progress, now);
  noteTrial(progress, opening.recalled?.trial);

  const draft = opening.draft
    ? { file: opening.draft, before: versionOf(opening.draft) }
    : undefined;
  const journal = Journal.begin(paths, {
    id: randomUUID(),
    iteration: meta.iteration + 1,
    taskType: settings.task_type ?? settings.workflow,
    startedAt: new Date().toISOString(),
    draft,
    protect: settings.protect,
    guarded: opening.guarded ?? [],
    task: opening.task?.id,
    phase: opening.phase,
    skills: opening.recalled?.skills,
    skillsFor: opening.recalled?.skillsFor,
    calls: [],
    held: progress.held,
  });
  raiseGuard(journal);
  await journal.flush();
  if (draft) makeFolder(paths.artifacts);
  appendEvent(track.project, {
    ...startEvent(journal),
    role: opening.role,
    context_bytes: Buffer.byteLength(opening.prompt),
    skills_loaded: journal.entry.skills ?? [],
  });
  return createAttempt(track, run, { journal, opening, progress, now });
}

export function startEvent(journal: Journal): BusEvent {
  return busEvent(journal, { type: "task.start", status: "running" });
}
