// The interface that each file in formats/ implements.

import type { DataFile } from "./formats/entries.ts";
import type { Outline } from "./syntax/markdown.ts";
import type { ParsedFile } from "./task.ts";

export interface TaskFile {
  path: string;
  text: string;
  /** Set if the file is JSON or YAML. */
  data?: DataFile;
  /** Set for any other file, which is parsed as Markdown. */
  outline?: Outline;
}

/** Returns undefined if the file is not in this format. */
export type Format = (file: TaskFile) => ParsedFile | undefined;
