import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { foldersUpFrom, isFile } from "./files.ts";

// This code runs from src/system/ in tests and from dist/ when bundled.
const here = import.meta.dirname ?? dirname(fileURLToPath(import.meta.url));
const root = foldersUpFrom(here).find((folder) => isFile(join(folder, "package.json"))) ?? here;

/** A file that ships with trackloop. */
export function packageFile(...parts: string[]): string {
  return join(root, ...parts);
}

/** Resolves a package that is not bundled, from beside trackloop or else from `projectRoot`. */
export function resolveOptionalPackage(names: string[], projectRoot: string): string | undefined {
  for (const folder of [root, projectRoot]) {
    for (const name of names) {
      try {
        return createRequire(join(folder, "package.json")).resolve(name);
      } catch {
        // Not installed there, so try the next place.
      }
    }
  }
  return undefined;
}
