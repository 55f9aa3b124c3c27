// Reads all of a project's observations. A file is parsed again only after it has changed.

import { join } from "node:path";
import type { Project } from "../../store/project.ts";
import { CLOCK_TICK_MS, listFolder, statIfPresent } from "../../system/files.ts";
import { skippedBecause } from "../skipped.ts";
import {
  type Observation,
  readObservation,
  SCOPES,
  type Scope,
  scopeFolder,
} from "./observation.ts";

export interface Memory {
  observations: Observation[];
  /** A warning for each file that could not be read. */
  faults: string[];
}

interface CachedFile {
  observation?: Observation | undefined;
  fault?: string;
  readAt: number;
}

/** By project root, then by file. */
const caches = new Map<string, Map<string, CachedFile>>();

export function readMemory(project: Project): Memory {
  const cache = caches.get(project.root);
  const files = new Map<string, CachedFile>();
  for (const scope of SCOPES) {
    const folder = scopeFolder(project, scope);
    for (const name of listFolder(folder).filter((each) => /^[^.].*\.md$/i.test(each))) {
      const file = join(folder, name);
      const cached = cache?.get(file);
      files.set(file, cached && isUnchanged(file, cached) ? cached : load(project, scope, file));
    }
  }
  caches.set(project.root, files);
  return {
    observations: [...files.values()].flatMap(({ observation }) => observation ?? []),
    faults: [...files.values()].flatMap(({ fault }) => fault ?? []),
  };
}

/** File times are coarse, so a change just before the read may hide a change just after it. */
function isUnchanged(file: string, { readAt }: CachedFile): boolean {
  return (statIfPresent(file)?.ctimeMs ?? readAt) < readAt - CLOCK_TICK_MS;
}

function load(project: Project, scope: Scope, file: string): CachedFile {
  const readAt = Date.now();
  try {
    return { observation: readObservation(project, scope, file), readAt };
  } catch (error) {
    return { fault: skippedBecause(project, file, error), readAt };
  }
}
