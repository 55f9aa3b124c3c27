/** A file's kind and content, as "mode:hash". Equal versions mean equal files. */
export type Version = string;

export interface Change {
  /**
   * Relative to the project's root. It starts with "../" for a file elsewhere in the repository.
   */
  path: string;
  /** Undefined where the file did not exist. */
  before: Version | undefined;
  after: Version | undefined;
}

export type Manifest = Record<string, Version>;

export function compareManifests(before: Manifest, after: Manifest): Change[] {
  return [...new Set([...Object.keys(before), ...Object.keys(after)])]
    .sort()
    .map((path) => ({ path, before: before[path], after: after[path] }))
    .filter((change) => change.before !== change.after);
}

/** Reads the fields of git's `--raw -z` diff. The paths stay as git gave them. */
export function parseRawDiff(fields: string[]): Change[] {
  const changes: Change[] = [];
  for (let at = 0; at < fields.length; at += 2) {
    const [oldMode, newMode, oldId, newId, status] = (fields[at] ?? "").slice(1).split(" ");
    changes.push({
      path: fields[at + 1] ?? "",
      before: status === "A" ? undefined : `${oldMode}:${oldId}`,
      after: status === "D" ? undefined : `${newMode}:${newId}`,
    });
  }
  return changes;
}

/** The input with which `git update-index -z --index-info` makes these changes. */
export function indexInfo(changes: Pick<Change, "path" | "after">[], idLength: number): string {
  const gone = `0:${"0".repeat(idLength)}`;
  return changes.map(({ path, after = gone }) => `${after.replace(":", " ")}\t${path}\0`).join("");
}

/** The changes that undo these changes. */
export function reversed(changes: Change[]): Change[] {
  return changes.map(({ path, before, after }) => ({ path, before: after, after: before }));
}

export function pathsOf(changes: Change[]): string[] {
  return changes.map((change) => change.path);
}

export function describeChange({ path, before, after }: Change): string {
  return `${path} (${!before ? "added" : !after ? "deleted" : "changed"})`;
}

export const DEPENDENCY_FOLDERS = [
  "node_modules",
  "bower_components",
  "vendor",
  ".venv",
  "venv",
  "Pods",
  ".bundle",
];

/** What tools leave behind just by running. */
export const TOOL_CACHES = [
  "__pycache__",
  ".pytest_cache",
  ".mypy_cache",
  ".ruff_cache",
  ".DS_Store",
];
