import { isSeq } from "yaml";
import type * as z from "zod/mini";
import { InputError } from "../system/errors.ts";
import { suggestName } from "../system/nearest.ts";
import { learnSecrets } from "../system/redact.ts";
import type { Project } from "./project.ts";
import { readSettingsFile, type SettingsFile } from "./settings/read.ts";
import { registrySchema } from "./settings/schema.ts";
import type { YamlFile } from "./settings/yaml-file.ts";

/** The contents of tracks.yaml. */
export interface Registry extends SettingsFile<z.infer<typeof registrySchema>> {
  project: Project;
  ids: string[];
}

export function readRegistry(project: Project): Registry {
  const source = {
    path: project.registryFile,
    name: "tracks.yaml",
    ifMissing: "Run `trackloop init`.",
  };
  const read = readSettingsFile(source, registrySchema);
  // Learn the secrets here too, for commands that load no track, such as `memory add`.
  for (const agent of Object.values(read.value.agents ?? {})) learnSecrets(agent.env ?? {});
  const ids = (read.value.tracks ?? []).map((entry) =>
    typeof entry === "string" ? entry : entry.id,
  );
  const repeated = ids.findIndex((id, index) => ids.indexOf(id) !== index);
  if (repeated >= 0) {
    const place = read.file.placeOf(["tracks", repeated]);
    throw new InputError(`track "${ids[repeated]}" is listed twice`, "Remove one entry.", place);
  }
  return { ...read, project, ids };
}

/** The track that was asked for; otherwise the active one; otherwise the only one. */
export function chooseTrack(registry: Registry, asked?: string): string {
  const { ids, file, value } = registry;
  const id = asked ?? value.active_track ?? (ids.length === 1 ? ids[0] : undefined);
  const found = ids.find((known) => known.normalize() === id?.normalize());
  if (found) return found;

  const create = 'Create one with `./loop new ID --goal "what you want"`.';
  if (id === undefined) {
    const place = file.placeOf(["tracks"]);
    if (ids.length === 0) throw new InputError("there is no track yet", create, place);
    throw new InputError(
      "no active_track is set",
      `Pick one with \`./loop use ${ids[0]}\`.`,
      place,
    );
  }
  const remedy = ids.length > 0 ? suggestName(id, ids) : create;
  if (asked) throw new InputError(`track "${id}" not in tracks registry`, remedy);
  const cause = `active_track not in tracks registry: "${id}" is not listed under tracks`;
  throw new InputError(cause, remedy, file.placeOf(["active_track"]));
}

export function addToRegistry({ document }: YamlFile, id: string): void {
  const written = document.get("tracks", true);
  const list = isSeq(written)
    ? written
    : document.createNode(document.get("tracks") ? [written] : []);
  if (list.items.length === 0) list.flow = false;
  list.items.push(document.createNode({ id }));
  document.set("tracks", list);
  if (!document.get("active_track") && list.items.length === 1) document.set("active_track", id);
}
