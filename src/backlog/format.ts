// The interface that each file in formats/ implements.

import type { DataFile } from "./formats/entries.ts";
import type { Outline } from "./syntax/markdown.ts";
import type { ParsedFile } from "./task.ts";

export interface Source {
  /** A file, or a folder with one file for each task. */
  path: string;
  /** How messages name it. */
  name: string;
  /** The `backlog_format` setting. */
  format?: string | undefined;
  /** Formats to try first, so that a track that has begun keeps its tasks' ids. */
  preferred?: string[] | undefined;
}

export interface TaskFile {
  path: string;
  text: string;
  /** This format was asked for, so it need not look for proof that the file is its own. */
  isChosen?: boolean;
  /** Set if the file is JSON or YAML. */
  data?: DataFile;
  /** Set for any other file, which is parsed as Markdown. */
  outline?: Outline;
}

/** Returns undefined if the file is not in this format. */
export type Format = (file: TaskFile) => ParsedFile | undefined;
