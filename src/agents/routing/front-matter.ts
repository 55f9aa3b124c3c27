// Keeps the `model:` line of each prompt template in step with models.json.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROLES } from "../../store/settings/schema.ts";
import { decodeText, encodeText } from "../../system/encoding.ts";
import { isFile, writeAtomic } from "../../system/files.ts";
import { recommendedModel } from "./model-index.ts";

/** A template whose front matter recommends another model than the index does. */
export interface Drift {
  file: string;
  found: string | undefined;
  wanted: string;
  fix(): void;
}

const FRONT_MATTER = /^---\n([\s\S]*?\n)?---\n/;
const MODEL_LINE = /^model:[ \t]*["']?([^"'#\n]*?)["']?[ \t]*(#.*)?$/m;

/**
 * Templates without front matter are skipped. A fix replaces the one line, since rewriting through
 * a YAML library would reformat the user's file.
 */
export function driftIn(folder: string): Drift[] {
  return ROLES.flatMap((role) => {
    const [file, wanted] = [join(folder, `${role}.md`), recommendedModel(role)];
    if (!wanted || !isFile(file)) return [];
    const { text, format } = decodeText(readFileSync(file));
    const front = FRONT_MATTER.exec(text)?.[0];
    const found = front && MODEL_LINE.exec(front)?.[1];
    if (!front || found === wanted) return [];

    const fixed =
      found === undefined
        ? front.replace("---\n", `---\nmodel: ${wanted}\n`)
        : front.replace(MODEL_LINE, (_line, _old, comment) =>
            [`model: ${wanted}`, comment].filter(Boolean).join(" "),
          );
    return {
      file,
      found,
      wanted,
      fix: () => writeAtomic(file, encodeText(fixed + text.slice(front.length), format)),
    };
  });
}
