import type * as z from "zod/mini";
import { atPlace, InputError } from "../../system/errors.ts";
import { suggestName } from "../../system/nearest.ts";
import { oneLine } from "../../system/text.ts";
import { isMapping, tidy, type UnknownKey } from "./tidy.ts";
import type { KeyPath, YamlFile } from "./yaml-file.ts";

type Issue = z.core.$ZodIssue;

export interface Validated<T> {
  value: T;
  warnings: string[];
}

/** Validates a file against its schema. Throws the first error, with its line and a remedy. */
export function validate<T>(file: YamlFile, schema: z.ZodMiniType<T>): Validated<T> {
  const unknown: UnknownKey[] = [];
  const result = schema.safeParse(tidy(file.values() ?? {}, schema, unknown), {
    reportInput: true,
  });
  const warnings = unknown.map(({ path, nearest }) =>
    atPlace(
      `unknown key "${keyName(path)}" is ignored. Did you mean "${nearest}"?`,
      file.placeOf(path),
    ),
  );
  if (result.success) return { value: result.data, warnings };

  const issue = mostSpecific(result.error.issues[0] as Issue);
  const [cause, remedy] = explain(issue);
  // A required key is often missing because it was misspelt.
  const hints = issue.input === undefined ? warnings : [];
  throw new InputError(cause, [remedy, ...hints].join("\n"), file.placeOf(issue.path));
}

export function keyName(path: KeyPath): string {
  const parts = path.map((key) => (typeof key === "number" ? `[${key}]` : `.${String(key)}`));
  return parts.join("").replace(/^\./, "");
}

/** For a value that matches no option of a union, finds the error in the option of its own type. */
function mostSpecific(issue: Issue): Issue {
  if (issue.code !== "invalid_union") return issue;
  const within = issue.errors
    .flat()
    .find(({ code, path }) => code !== "invalid_type" || path.length > 0);
  return within ? mostSpecific({ ...within, path: [...issue.path, ...within.path] }) : issue;
}

const KINDS: Record<string, string> = {
  string: "text",
  number: "a number",
  boolean: "true or false",
  object: "a set of `key: value` lines",
  record: "a set of `key: value` lines",
};

function explain(issue: Issue): [cause: string, remedy: string] {
  const key = keyName(issue.path) || "the file";
  const { input } = issue;
  if (input === undefined) {
    const quoting = issue.path.length > 1 ? ' If this is text with ": " in it, quote it.' : "";
    const remedy = `Add \`${String(issue.path.at(-1))}: …\`.${quoting}`;
    return [`${key} is missing`, remedy];
  }
  const cause = `${key} cannot be ${describe(input)}`;
  if (issue.code === "invalid_value") {
    return [cause, suggestName(String(input), issue.values.map(String))];
  }
  // The schemas' custom messages describe the wanted value. Zod's own start with "Invalid".
  const kind = issue.code === "invalid_type" ? KINDS[issue.expected] : undefined;
  const wanted = issue.message.startsWith("Invalid") ? (kind ?? "text") : issue.message;
  const quoting =
    typeof input === "object" ? ' Text that holds ": " or starts with "[" needs quotes.' : "";
  return [cause, `Write ${wanted}.${quoting}`];
}

function describe(value: unknown): string {
  if (Array.isArray(value)) return value.length > 0 ? "a list" : "empty";
  return isMapping(value) ? "a set of keys" : `"${oneLine(String(value), 60)}"`;
}
