import { InputError, type Place } from "../../system/errors.ts";
import { lineFinder } from "../../system/line-finder.ts";
import type { Edit } from "../task.ts";

/** JSON or YAML, behind one interface, so that each format reads both. */
export interface Data {
  value: unknown;
  /** The file has one JSON value on each line, and `value` lists them. */
  isLines?: boolean;
  lineOf(path: Path): number;
  /** The smallest edit that gives the key of the object at `path` this value. */
  set(path: Path, key: string, value: string | boolean): Edit;
  /** Adds to the end of the list at `path`. */
  push(path: Path, item: object): Edit;
}

export type Path = (string | number)[];

export type Entry = Record<string, unknown>;

/** The white space that starts the line, if nothing else comes before `offset`. */
export function indentAt(text: string, offset: number): string | undefined {
  const before = text.slice(text.lastIndexOf("\n", offset - 1) + 1, offset);
  return before.trim() ? undefined : before;
}

export function tooDeep(place: Place): InputError {
  return new InputError("the backlog is nested too deeply", "Flatten it.", place);
}

const MAX_DEPTH = 100;
const STRING_OR_BRACKET = /"(?:[^"\\\n]|\\.)*"|[[\]{}]/g;

/** The parsers recurse, and would overflow the stack. */
export function refuseDeepBrackets(text: string, file: string): void {
  let depth = 0;
  for (const { 0: token, index } of text.matchAll(STRING_OR_BRACKET)) {
    if (token === "[" || token === "{") depth++;
    else if (token === "]" || token === "}") depth = Math.max(0, depth - 1);
    if (depth > MAX_DEPTH) throw tooDeep({ file, line: lineFinder(text)(index) });
  }
}

export function insertion(at: number, text: string): Edit {
  return { start: at, end: at, text };
}

export function textIn(entry: Entry, ...keys: string[]): string | undefined {
  const value = keys
    .map((key) => entry[key])
    .find((each) => each !== undefined && each !== null && typeof each !== "object");
  return value === undefined ? undefined : String(value).trim() || undefined;
}

/** Reads a list of strings. A single value counts as a list of one. */
export function textsIn(entry: Entry, ...keys: string[]): string[] {
  const value = keys.map((key) => entry[key]).find((each) => each !== undefined && each !== null);
  return [value ?? []]
    .flat()
    .map((item) => (typeof item === "object" ? JSON.stringify(item) : String(item).trim()))
    .filter(Boolean);
}
