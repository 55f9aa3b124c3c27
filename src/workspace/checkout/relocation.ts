// What commands in a private checkout need, so that they use its files and not the user's.

import { delimiter, dirname, join, relative, resolve } from "node:path";
import fastGlob from "fast-glob";
import type { Project } from "../../store/project.ts";
import { followLinks, isInside } from "../../system/files.ts";
import { literalPattern } from "../../system/literal-pattern.ts";
import type { Relocation } from "../../system/relocation.ts";
import { MIB, readClipped } from "../../system/text.ts";
import { packageManagerSettings } from "./package-managers.ts";

/** Returns undefined for a project that is not in a private checkout. */
export function relocationTo({ repository }: Project): Relocation | undefined {
  if (!repository?.origin) return undefined;
  const { top, origin } = repository;
  const env = packageManagerSettings(top, origin.top);
  const editable = editableSources(origin.top).map((path) => join(top, path));
  if (editable.length > 0) {
    const others = process.env.PYTHONPATH?.replaceAll(origin.top, () => top) ?? [];
    env.PYTHONPATH = editable.concat(others).join(delimiter);
  }
  return { from: namesOf(origin.top), to: top, env };
}

/**
 * The folder's real path, and the linked path by which the user reached it. Tools record either.
 */
function namesOf(top: string): string[] {
  const { PWD = top } = process.env;
  const typed = resolve(PWD, relative(followLinks(PWD), top));
  return typed !== top && followLinks(typed) === top ? [top, typed] : [top];
}

/**
 * An active virtual environment outside the project is not copied. These are the project's folders
 * that it imports from, which PYTHONPATH can override.
 */
function editableSources(top: string): string[] {
  const environment = process.env.VIRTUAL_ENV ?? process.env.CONDA_PREFIX;
  if (!environment || isInside(top, followLinks(environment))) return [];
  const records = fastGlob.sync("lib/python*/site-packages/{*.pth,__editable__*finder.py}", {
    cwd: environment,
    absolute: true,
  });
  const path = new RegExp(`${literalPattern(top)}(/[^'"\\n]*)?(?=['"]|$)`, "gm");
  return records.flatMap((file) =>
    // A .pth file names the folder to import from. A finder names the package itself.
    (readClipped(file, MIB).match(path) ?? []).map((found) =>
      relative(top, file.endsWith(".pth") ? found : dirname(found)),
    ),
  );
}
