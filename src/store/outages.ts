import { join } from "node:path";
import { readJson, writeJson } from "../system/files.ts";
import type { Project } from "./project.ts";
import { withStateLock } from "./state-lock.ts";

/** An agent and model that was seen unavailable. All of a project's tracks share these. */
export interface Outage {
  kind: string;
  seenAt: number;
  resetsAt?: number | undefined;
}

export type Outages = Record<string, Outage | undefined>;

function outagesFile(project: Project): string {
  return join(project.stateFolder, "outages.json");
}

export function readOutages(project: Project): Outages {
  return readJson<Outages>(outagesFile(project)) ?? {};
}

/** Records an outage. Pass undefined to record that the model works again. */
export function noteOutage(project: Project, key: string, outage: Outage | undefined): void {
  if (!outage && !readOutages(project)[key]) return;
  withStateLock(project, () =>
    writeJson(outagesFile(project), { ...readOutages(project), [key]: outage }),
  );
}
