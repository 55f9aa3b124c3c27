export interface DiffLine {
  kind: "added" | "removed" | "same" | "remark";
  text: string;
  /** The line number in the new file, or for a removed line, in the old file. */
  number?: number;
}

export interface FileDiff {
  name: string;
  lines: DiffLine[];
}

const HUNK = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/;
const KINDS: Record<string, DiffLine["kind"]> = { "+": "added", "-": "removed", " ": "same" };

/**
 * Written by hand because redaction and truncation leave hunks shorter than their headers say,
 * which strict parsers reject. Lines are still counted, since a removed "-- x" looks like a file
 * header.
 */
export function parseDiff(diff: string): FileDiff[] {
  const files: FileDiff[] = [];
  let [before, beforeLeft, after, afterLeft] = [0, 0, 0, 0];
  let isInGitHeader = false;

  for (const text of diff.split("\n")) {
    const file = files.at(-1);
    const hunk = HUNK.exec(text);
    const kind = beforeLeft + afterLeft > 0 ? KINDS[text.charAt(0)] : undefined;
    if (kind) {
      file?.lines.push({ kind, text: text.slice(1), number: kind === "removed" ? before : after });
      if (kind !== "added") [before, beforeLeft] = [before + 1, beforeLeft - 1];
      if (kind !== "removed") [after, afterLeft] = [after + 1, afterLeft - 1];
    } else if (hunk) {
      [before, beforeLeft] = [Number(hunk[1]), Number(hunk[2] ?? 1)];
      [after, afterLeft] = [Number(hunk[3]), Number(hunk[4] ?? 1)];
      isInGitHeader = false;
      file?.lines.push({ kind: "remark", text });
    } else if (text.startsWith("diff --git ")) {
      [beforeLeft, afterLeft, isInGitHeader] = [0, 0, true];
      files.push({
        name: /"?b\/.*$/.exec(text.slice(text.search(/ "?b\//)))?.[0] ?? text,
        lines: [],
      });
    } else if (text.startsWith("--- ")) {
      if (!isInGitHeader) files.push({ name: text.slice("--- ".length), lines: [] });
    } else if (text.startsWith("+++ ")) {
      if (file && text !== "+++ /dev/null") file.name = text.slice("+++ ".length);
    } else if (text && !/^(index |new file mode 100644)/.test(text)) {
      file?.lines.push({ kind: "remark", text });
    }
  }
  return files.map(({ name, lines }) => ({
    name: name.trim().replace(/^("?)[ab]\//, "$1"),
    lines,
  }));
}
