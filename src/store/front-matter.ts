// Not gray-matter: edits must keep comments and encoding, and errors need the file's line numbers.

import type * as z from "zod/mini";
import { decodeText, encodeText } from "../system/encoding.ts";
import { InputError } from "../system/errors.ts";
import { validate } from "./settings/validate.ts";
import { YamlFile } from "./settings/yaml-file.ts";

/** A Markdown file that starts with YAML between two "---" lines. */
export interface FrontMatterFile<T> {
  value: T;
  body: string;
  /** The file with these keys set. Its other keys, comments and encoding stay. */
  edited(changes: object, body?: string): Buffer;
}

const PARTS = /^(\s*---[ \t]*\n(?:[\s\S]*?\n)??)---[ \t]*(?:\n|$)([\s\S]*)$/;

export function readFrontMatter<T>(
  bytes: Buffer,
  name: string,
  schema: z.ZodMiniType<T>,
): FrontMatterFile<T> {
  const { text, format } = decodeText(bytes);
  // The opening "---" line is blanked, not removed, so that errors have the right line numbers.
  const [, head, body = ""] = PARTS.exec(text) ?? [];
  if (head === undefined) {
    throw new InputError(
      "the front matter is missing, or is not closed",
      'Start the file with a "---" line, its keys, and another "---" line.',
      { file: name, line: 1 },
    );
  }

  const file = YamlFile.exactly(head.replace(/^(\s*)---[ \t]*/, "$1"), name);
  return {
    value: validate(file, schema).value,
    body: body.trim(),
    edited(changes, newBody = body.trim()) {
      file.set(changes);
      return encodeText(withFrontMatter(file.toBytes().toString(), newBody), format);
    },
  };
}

export function withFrontMatter(yaml: string, body: string): string {
  return `---\n${yaml.trim()}\n---\n\n${body}\n`;
}
