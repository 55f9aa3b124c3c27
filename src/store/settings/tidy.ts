import type * as z from "zod/mini";
import { nearestName } from "../../system/nearest.ts";
import type { KeyPath } from "./yaml-file.ts";

export interface UnknownKey {
  path: KeyPath;
  nearest: string;
}

type Schema = z.core.$ZodType;

const BOOLEANS = new Map(
  Object.entries({ true: true, yes: true, on: true, false: false, no: false, off: false }),
);

/**
 * Normalises loosely written values to the form that the schema describes: `"3"` becomes 3,
 * `Active` becomes `active`, a single item becomes a list, and an empty key is dropped. Anything
 * else is left for the schema to reject.
 */
export function tidy(
  value: unknown,
  schema: Schema,
  unknown: UnknownKey[],
  path: KeyPath = [],
): unknown {
  const def = (schema as z.core.$ZodTypes)._zod.def;
  const inner = (item: unknown, of: Schema, ...keys: PropertyKey[]): unknown =>
    tidy(item, of, unknown, [...path, ...keys]);
  const text = typeof value === "string" ? value.trim() : undefined;

  switch (def.type) {
    case "optional":
    case "default":
    case "prefault":
      return isEmpty(value) ? undefined : inner(value, def.innerType);
    case "pipe":
      return inner(value, def.in);
    case "union": {
      const option = def.options[optionFor(value, def.options)];
      if (option) return inner(value, option);
      // Let each boolean or enum option normalise a word such as `yes` or `Auto`.
      const words = def.options.filter(({ _zod }) => ["boolean", "enum"].includes(_zod.def.type));
      return words.reduce((word, each) => inner(word, each), value);
    }
    case "string":
      return text ?? value;
    case "enum":
      return text?.toLowerCase() ?? value;
    case "boolean":
      return BOOLEANS.get(text?.toLowerCase() ?? "") ?? value;
    case "number":
      return text && /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(text) ? Number(text) : value;
    case "array":
      return (Array.isArray(value) ? value : [value]).flatMap((item, index) =>
        item === null ? [] : [inner(item, def.element, index)],
      );
    case "record":
      return mapEntries(value, (key, item) => inner(item, def.valueType, key));
    case "object":
      return mapEntries(value, (key, item) => {
        const field = Object.hasOwn(def.shape, key) ? def.shape[key] : undefined;
        if (field) return inner(item, field, key);
        unknown.push({ path: [...path, key], nearest: nearestName(key, Object.keys(def.shape)) });
        return undefined;
      });
    default:
      return value;
  }
}

/** Which of a union's options the writer meant, going by the value's kind; -1 if none. */
function optionFor(value: unknown, options: readonly Schema[]): number {
  const kind = Array.isArray(value) ? "array" : isMapping(value) ? "object" : "string";
  return options.findIndex((option) => option._zod.def.type === kind);
}

export function isMapping(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function isEmpty(value: unknown): boolean {
  return value === null || (typeof value === "string" && value.trim() === "");
}

function mapEntries(value: unknown, change: (key: string, item: unknown) => unknown): unknown {
  if (!isMapping(value)) return value;
  const entries = Object.entries(value).map(([key, item]) => [
    key.trim(),
    change(key.trim(), item ?? null),
  ]);
  return Object.fromEntries(entries.filter(([, item]) => item !== undefined && item !== null));
}
