// Every change to memory. Each reads and writes in one turn, so that two runs lose no update.

import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { backUp } from "../../store/backup.ts";
import type { Project } from "../../store/project.ts";
import { withStateLock } from "../../store/state-lock.ts";
import { errorCode, errorMessage, InputError } from "../../system/errors.ts";
import { remove, writeAtomic } from "../../system/files.ts";
import { jaccard } from "../../system/jaccard.ts";
import { clip, KIB, oneLine, withoutControls } from "../../system/text.ts";
import { wordsIn } from "../words.ts";
import {
  FIRST_TRUST,
  type FrontMatter,
  type Observation,
  observationText,
  parseObservationFile,
  type Scope,
} from "./observation.ts";
import { type Asker, isFor, searchMemory } from "./search.ts";
import { shelfOf } from "./shelf.ts";

const GAIN = 0.02;
const LOSS = 0.05;
const DUPLICATE = 0.85;
const CANDIDATES = 20;
const TITLE_LIMIT = 100;
const TEXT_LIMIT = 4 * KIB;

export interface Lesson {
  title?: string | undefined;
  text: string;
}

export interface NewObservation extends Lesson, Asker {
  scope: Scope;
  learnedFrom?: string | undefined;
}

export interface Changed {
  what: "added" | "confirmed" | "updated" | "contradicted" | "distrusted" | "removed";
  observation: Observation;
}

/** A title's words count twice. All words count, so that "do not" differs from "do". */
export function likeness(a: Required<Lesson>, b: Required<Lesson>): number {
  const features = ({ title = "", text }: Lesson): Set<string> =>
    new Set([...wordsIn(`${title} ${text}`), ...wordsIn(title).map((word) => `title ${word}`)]);
  return jaccard(features(a), features(b));
}

function tidied({ title, text }: Lesson): { title: string; text: string } {
  const body = clip(withoutControls(text), TEXT_LIMIT).trim();
  return {
    title: oneLine(title?.trim() || (body.split(/(?<=[.!?。])\s|\n/)[0] ?? ""), TITLE_LIMIT),
    text: body,
  };
}

/** One that is nearly an old one confirms that one instead. */
export function addObservation(project: Project, wanted: NewObservation): Changed {
  const lesson = tidied(wanted);
  const { scope, track, task, learnedFrom } = wanted;
  return withStateLock(project, () => {
    const twin = searchMemory(project, `${lesson.title} ${lesson.text}`, CANDIDATES, (old) =>
      isFor(wanted, old),
    ).find(({ observation }) => likeness(lesson, observation) >= DUPLICATE);
    const confirmed = twin && confirm(project, twin.observation.id);
    if (confirmed) return confirmed;

    const now = new Date().toISOString();
    const front: FrontMatter = {
      title: lesson.title,
      trust: FIRST_TRUST,
      confirmations: 0,
      contradictions: 0,
      created_at: now,
      updated_at: now,
      track: scope === "project" ? undefined : track,
      task: scope === "task" ? task : undefined,
      learned_from: oneLine(learnedFrom ?? "") || undefined,
    };
    const id = `obs_${randomBytes(5).toString("hex")}`;
    const observation = {
      ...front,
      id,
      scope,
      text: lesson.text,
      file: join(shelfOf(project).folderOf(scope), `${id}.md`),
    };
    write(project, observation, observationText(front, lesson.text));
    return { what: "added", observation };
  });
}

export function confirm(project: Project, id: string): Changed | undefined {
  return amend(project, id, "confirmed", confirmation);
}

export function update(project: Project, id: string, lesson: Lesson): Changed | undefined {
  return amend(project, id, "updated", (old) => ({
    ...confirmation(old),
    ...tidied({ title: lesson.title || old.title, text: lesson.text }),
  }));
}

export function contradict(project: Project, id: string): Changed | undefined {
  return amend(project, id, "contradicted", ({ trust, contradictions }) => ({
    trust: trust - LOSS,
    contradictions: contradictions + 1,
  }));
}

/** It was in the prompt of a run that failed. */
export function distrust(project: Project, id: string): Changed | undefined {
  return amend(project, id, "distrusted", ({ trust }) => ({ trust: trust - LOSS }));
}

/** For a change during a run: no work is lost over a lesson. Our own faults are thrown on. */
export function unlessUnwritable(
  change: () => Changed | undefined,
  warn: (message: string) => void,
): Changed | undefined {
  try {
    return change();
  } catch (error) {
    if (!(error instanceof InputError || errorCode(error))) throw error;
    warn(`Memory could not be changed: ${errorMessage(error)}.`);
    return undefined;
  }
}

export function forget(project: Project, id: string): Changed | undefined {
  return amend(project, id, "removed", () => ({ trust: 0 }));
}

type Amendment = Partial<Observation> & { trust: number };

function confirmation({ trust, confirmations }: Observation): Amendment {
  return { trust: trust + GAIN, confirmations: confirmations + 1 };
}

/** Undefined if there is no such observation, or no longer. */
function amend(
  project: Project,
  id: string,
  what: Changed["what"],
  change: (old: Observation) => Amendment,
): Changed | undefined {
  return withStateLock(project, () => {
    const shelf = shelfOf(project);
    const known = shelf.read().observations.find((each) => each.id === id);
    const old = known && shelf.reread(known);
    if (!old) return undefined;

    const { text, trust: exact, ...keys } = change(old);
    const trust = Math.min(1, Math.max(0, Math.round(exact * 1000) / 1000));
    const changes = { ...keys, trust, updated_at: new Date().toISOString() };
    const observation = { ...old, ...changes, text: text ?? old.text };
    write(
      project,
      old,
      trust > 0 ? parseObservationFile(project, old.file).edited(changes, text) : undefined,
    );
    return { what: trust > 0 ? what : "removed", observation };
  });
}

function write(
  project: Project,
  observation: Observation,
  content: string | Buffer | undefined,
): void {
  if (content === undefined) remove(observation.file);
  else writeAtomic(observation.file, content);
  backUp(project, [observation.file]);
  shelfOf(project).noteWritten(observation);
}
