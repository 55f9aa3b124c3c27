// Reads the conventions in a project's AGENTS.md, for prompts.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type Guidance, guidanceIn } from "../../backlog/formats/agents-md.ts";
import { outlineOf } from "../../backlog/syntax/markdown.ts";
import type { Track } from "../../store/track.ts";
import { decodeText } from "../../system/encoding.ts";
import { isFile } from "../../system/files.ts";
import { clip, KIB } from "../../system/text.ts";

export const GUIDANCE_LIMIT = 24 * KIB;

export function readGuidance(file: string): Guidance {
  return guidanceIn(outlineOf(isFile(file) ? decodeText(readFileSync(file)).text : ""));
}

export function conventionsForPrompt({ conventions }: Guidance): string {
  return (
    clip(conventions, GUIDANCE_LIMIT) ||
    "None are written down. Follow what the code around you does."
  );
}

export function conventionsOf({ paths }: Track): string {
  return conventionsForPrompt(readGuidance(join(paths.checkout.root, "AGENTS.md")));
}
