import { join } from "node:path";
import { listFolder } from "./files.ts";

/**
 * Makes a test for paths below `top` that are on disk only with other capitals, as after a rename
 * from `a.txt` to `A.txt`. A file system that ignores case still finds such a file by its old name.
 */
export function respelledIn(top: string): (path: string) => boolean {
  const listings = new Map<string, { exact: Set<string>; lowerCase: Set<string> }>();
  const namesIn = (folder: string): { exact: Set<string>; lowerCase: Set<string> } => {
    const known = listings.get(folder);
    if (known) return known;
    const names = listFolder(folder).map((name) => name.normalize());
    const lowerCase = new Set(names.map((name) => name.toLowerCase()));
    listings.set(folder, { exact: new Set(names), lowerCase });
    return namesIn(folder);
  };
  return (path) => {
    let folder = top;
    for (const name of path.split("/")) {
      const { exact, lowerCase } = namesIn(folder);
      if (!exact.has(name.normalize())) return lowerCase.has(name.normalize().toLowerCase());
      folder = join(folder, name);
    }
    return false;
  };
}
