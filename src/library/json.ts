import { redactedJson } from "../system/redact.ts";

export const JSON_VERSION = 1;

/** A copy of the value as `--json` prints it: without secrets or undefined fields. */
export function redacted<T>(value: T): T {
  return JSON.parse(redactedJson(value));
}
