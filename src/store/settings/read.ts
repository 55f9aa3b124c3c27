import type * as z from "zod/mini";
import { InputError } from "../../system/errors.ts";
import { isFile } from "../../system/files.ts";
import { FORMAT_VERSION } from "./schema.ts";
import { type Validated, validate } from "./validate.ts";
import { YamlFile } from "./yaml-file.ts";

export interface SettingsFile<T> extends Validated<T> {
  file: YamlFile;
}

interface Source {
  path: string;
  name: string;
  ifMissing: string;
}

export function readSettingsFile<T>(source: Source, schema: z.ZodMiniType<T>): SettingsFile<T> {
  if (!isFile(source.path)) throw new InputError(`${source.name} not found`, source.ifMissing);
  const file = YamlFile.read(source.path, source.name);
  // The version is checked first, because a newer format may break any other rule.
  const version = Number(file.document.get("version"));
  if (version > FORMAT_VERSION) {
    throw new InputError(
      `version ${version} is newer than this trackloop, which reads version ${FORMAT_VERSION}`,
      "Upgrade trackloop.",
      file.placeOf(["version"]),
    );
  }
  return { file, ...validate(file, schema) };
}
