import {
  findNodeAtLocation,
  getNodeValue,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode,
} from "jsonc-parser";
import { InputError } from "../../system/errors.ts";
import { lineFinder } from "../../system/line-finder.ts";
import type { Edit } from "../task.ts";
import { type Data, indentAt, insertion, type Path, refuseDeepBrackets } from "./data.ts";

/** JSON Lines, read as a list. */
export function readJsonLines(text: string, name: string): Data {
  const lineAt = lineFinder(text);
  const lines = [...text.matchAll(/^.*\S.*$/gm)].map(({ 0: line, index }) => ({
    index,
    data: readJsonData(line, name, lineAt(index) - 1),
  }));
  const lineIn = ([at]: Path): (typeof lines)[number] | undefined => lines[Number(at)];
  return {
    value: lines.map(({ data }) => data.value),
    isLines: true,
    lineOf: (path) => lineAt(lineIn(path)?.index ?? 0),
    set(path, key, value) {
      const { index, data } = lineIn(path) as (typeof lines)[number];
      const { start, end, text: written } = data.set(path.slice(1), key, value);
      return { start: index + start, end: index + end, text: written };
    },
    push: (_path, item) => insertion(text.trimEnd().length, `\n${JSON.stringify(item)}`),
  };
}

/** `linesBefore` is for errors, if `text` is only a part of the file. */
export function readJsonData(text: string, name: string, linesBefore = 0): Data {
  refuseDeepBrackets(text, name);
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true });
  const lineAt = lineFinder(text);
  const [error] = errors;
  if (error || !root) {
    const cause = printParseErrorCode(error?.error ?? 4)
      .replace(/\B[A-Z]/g, " $&")
      .toLowerCase();
    const remedy = /^```/m.test(text)
      ? "Remove the ``` lines: they belong to Markdown, not to JSON."
      : "Check the commas, quotes and brackets around this line.";
    throw new InputError(`malformed JSON: ${cause}`, remedy, {
      file: name,
      line: linesBefore + lineAt(error?.offset ?? 0),
    });
  }
  const nodeAt = (path: Path): Node => findNodeAtLocation(root, path) ?? root;

  /** Inserts a member after the last one, with the same layout. */
  const addTo = (parent: Node, member: (indent: string | undefined) => string): Edit => {
    const last = parent.children?.at(-1);
    if (!last) return insertion(parent.offset + 1, member(undefined));
    const indent = indentAt(text, last.offset);
    return insertion(
      last.offset + last.length,
      `,${indent === undefined ? " " : `\n${indent}`}${member(indent)}`,
    );
  };
  return {
    value: getNodeValue(root),
    lineOf: (path) => lineAt(nodeAt(path).offset),
    set(path, key, value) {
      // If a key is duplicated, parsers use the last one.
      const old = nodeAt(path).children?.findLast(({ children }) => children?.[0]?.value === key)
        ?.children?.[1];
      if (old) {
        return { start: old.offset, end: old.offset + old.length, text: JSON.stringify(value) };
      }
      return addTo(nodeAt(path), () => `${JSON.stringify(key)}: ${JSON.stringify(value)}`);
    },
    push(path, item) {
      const unit = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
      return addTo(nodeAt(path), (indent) =>
        JSON.stringify(item, null, indent === undefined ? undefined : unit).replaceAll(
          "\n",
          `\n${indent}`,
        ),
      );
    },
  };
}
