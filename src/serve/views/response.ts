import { errorMessage, InputError } from "../../system/errors.ts";
import { redact } from "../../system/redact.ts";
import { withoutControls } from "../../system/text.ts";
import type { Problem } from "./types.ts";

/**
 * Serialises and redacts everything sent to a browser. Colour codes are removed first, since one
 * could split a secret.
 */
export function servedJson(value: unknown): string {
  return JSON.stringify(value, (_key, item) =>
    typeof item === "string" ? redact(withoutControls(item)) : item,
  );
}

export function problemOf(error: unknown): Problem {
  const remedy = error instanceof InputError ? error.remedy : "`./loop doctor` may say more.";
  return { error: errorMessage(error), remedy };
}
