// Quoting and reading of shell command lines. Not shell-quote: its parser expands variables and
// drops the original spelling, which messages and permission rules need.

import { accessSync, constants } from "node:fs";
import { delimiter, resolve } from "node:path";
import { isFile } from "./files.ts";
import { literalPattern } from "./literal-pattern.ts";

export const SH = "/bin/sh";

/** An argument list as a line that is safe to paste into a shell. */
export function shellLine(argv: string[]): string {
  return argv.map(quoteWord).join(" ");
}

export function quoteWord(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** The path at which a shell in `cwd` would find the program, or undefined. */
export function findProgram(
  name: string,
  cwd: string,
  path = process.env.PATH,
): string | undefined {
  const folders = name.includes("/") ? ["."] : (path ?? "").split(delimiter).filter(Boolean);
  return folders.map((folder) => resolve(cwd, folder, name)).find(isExecutable);
}

function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return isFile(file);
  } catch {
    return false;
  }
}

export interface SimpleCommand {
  /** As written, quotes included. */
  text: string;
  words: string[];
  /** The same words, with their quotes. */
  written: string[];
}

const SHELL_TOKEN =
  /((?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|[<>]&|[^\s;&|()'"\\])+)|(&&|\|\||[;&|()\n])/g;

/**
 * Splits a shell line into its commands, well enough to see which programs it names. A `$(…)` in
 * quotes stays one word. Nothing is ever run from the result.
 */
export function simpleCommands(line: string): SimpleCommand[] {
  const commands: SimpleCommand[] = [];
  let written: string[] = [];
  const close = (): void => {
    const words = written.map((word) => word.replace(/'([^']*)'|"([^"]*)"|\\(.)/g, "$1$2$3"));
    if (words.length > 0) commands.push({ text: written.join(" "), words, written });
    written = [];
  };
  for (const [, word] of line.matchAll(SHELL_TOKEN)) {
    if (word) written.push(word);
    else close();
  }
  close();
  return commands;
}

/** `*` in the pattern stands for any text. As in the agent CLIs, "npm test *" also fits "npm test". */
export function fitsPattern(command: string, pattern: string): boolean {
  const whole = new RegExp(`^${pattern.split("*").map(literalPattern).join(".*")}$`, "s");
  return whole.test(command) || whole.test(`${command} `);
}

const SHELL_WORDS =
  /^(cd|exec|export|set|if|for|while|until|case|trap|eval|exit|read|umask|ulimit|unset|command|echo|printf|test|true|false|kill|source|time)$/;

/** The program that a shell line starts with, if it is a plain name and cannot be found. */
export function missingProgramIn(line: string, cwd: string, path?: string): string | undefined {
  const program = simpleCommands(line)[0]?.words[0] ?? "";
  const isKnowable =
    /^[\w./-]{2,}$/.test(program) && !SHELL_WORDS.test(program) && !line.includes("()");
  return isKnowable && !findProgram(program, cwd, path) ? program : undefined;
}
