// Every change to memory. Each holds the project's lock, so that parallel runs lose no update.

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
  type FrontMatter,
  INITIAL_TRUST,
  type Observation,
  observationText,
  parseObservationFile,
  type Scope,
  scopeFolder,
} from "./observation.ts";
import { readMemory } from "./read.ts";
import { appliesTo, type SearchContext, searchMemory } from "./search.ts";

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

export interface NewObservation extends Lesson, SearchContext {
  scope: Scope;
  learnedFrom?: string | undefined;
}

export interface Changed {
  what: "added" | "confirmed" | "updated" | "contradicted" | "distrusted" | "removed";
  observation: Observation;
}

/**
 * Similarity from 0 to 1. Title words count twice. Stop words count, so "do not" differs from "do".
 */
export function similarity(a: Required<Lesson>, b: Required<Lesson>): number {
  const features = ({ title = "", text }: Lesson): Set<string> =>
    new Set([...wordsIn(`${title} ${text}`), ...wordsIn(title).map((word) => `title ${word}`)]);
  return jaccard(features(a), features(b));
}

function normaliseLesson({ title, text }: Lesson): { title: string; text: string } {
  const body = clip(withoutControls(text), TEXT_LIMIT).trim();
  return {
    title: oneLine(title?.trim() || (body.split(/(?<=[.!?。])\s|\n/)[0] ?? ""), TITLE_LIMIT),
    text: body,
  };
}

/** Adds an observation. If a near-duplicate exists, confirms that one instead. */
export function addObservation(project: Project, wanted: NewObservation): Changed {
  const lesson = normaliseLesson(wanted);
  const { scope, track, task, learnedFrom } = wanted;
  return withStateLock(project, () => {
    const duplicate = searchMemory(project, `${lesson.title} ${lesson.text}`, CANDIDATES, (old) =>
      appliesTo(wanted, old),
    ).find(({ observation }) => similarity(lesson, observation) >= DUPLICATE);
    const confirmed = duplicate && confirm(project, duplicate.observation.id);
    if (confirmed) return confirmed;

    const now = new Date().toISOString();
    const front: FrontMatter = {
      title: lesson.title,
      trust: INITIAL_TRUST,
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
      file: join(scopeFolder(project, scope), `${id}.md`),
    };
    writeAtomic(observation.file, observationText(front, lesson.text));
    backUp(project, [observation.file]);
    return { what: "added", observation };
  });
}

export function confirm(project: Project, id: string): Changed | undefined {
  return amend(project, id, "confirmed", confirmation);
}

export function update(project: Project, id: string, lesson: Lesson): Changed | undefined {
  return amend(project, id, "updated", (old) => ({
    ...confirmation(old),
    ...normaliseLesson({ title: lesson.title || old.title, text: lesson.text }),
  }));
}

export function contradict(project: Project, id: string): Changed | undefined {
  return amend(project, id, "contradicted", ({ trust, contradictions }) => ({
    trust: trust - LOSS,
    contradictions: contradictions + 1,
  }));
}

/** Lowers the trust of an observation that was in the prompt of a failed run. */
export function distrust(project: Project, id: string): Changed | undefined {
  return amend(project, id, "distrusted", ({ trust }) => ({ trust: trust - LOSS }));
}

/** Turns a file or input error into a warning, so that a memory update cannot fail a run. */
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

/** Deletes the observation if its trust reaches 0. Returns undefined for an unknown id. */
function amend(
  project: Project,
  id: string,
  what: Changed["what"],
  change: (old: Observation) => Amendment,
): Changed | undefined {
  return withStateLock(project, () => {
    const old = readMemory(project).observations.find((each) => each.id === id);
    if (!old) return undefined;

    const { text, trust: exact, ...keys } = change(old);
    const trust = Math.min(1, Math.max(0, Math.round(exact * 1000) / 1000));
    const changes = { ...keys, trust, updated_at: new Date().toISOString() };
    const observation = { ...old, ...changes, text: text ?? old.text };
    if (trust > 0)
      writeAtomic(old.file, parseObservationFile(project, old.file).edited(changes, text));
    else remove(old.file);
    backUp(project, [old.file]);
    return { what: trust > 0 ? what : "removed", observation };
  });
}
