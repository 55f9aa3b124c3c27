// Turns a check into a command that runs only some test files.

import { dirname, join } from "node:path";
import type { Check } from "../../store/settings/resolve.ts";
import { isFile, lstatIfPresent } from "../../system/files.ts";
import { quoteWord, type SimpleCommand, shellLine, simpleCommands } from "../../system/shell.ts";
import { readManifest } from "./manifests.ts";

interface Runner {
  /** Matches a command's words, joined by spaces, up to where its arguments begin. */
  command: RegExp;
  files: RegExp;
  /** The arguments that select these files. Undefined if they cannot be selected. */
  select?(files: string[], root: string): string[] | undefined;
}

const SCRIPTS = /\.[cm]?[jt]sx?$/;

const RUNNERS: Runner[] = [
  { command: /(^|[ /])(node|tsx)(?=( \S+)* --test( |$))/, files: SCRIPTS },
  { command: /(^|[ /])(jest|vitest( run)?|_?mocha)(?= |$)/, files: SCRIPTS },
  { command: /(^|[ /])pytest(?= |$)/, files: /\.py$/ },
  {
    command: /(^|[ /])go test(?= |$)/,
    files: /\.go$/,
    select: (files) => [...new Set(files.map((file) => `./${dirname(file)}`))],
  },
  { command: /(^|[ /])cargo test(?= |$)/, files: /\.rs$/, select: cargoTargets },
];

function cargoTargets(files: string[], root: string): string[] | undefined {
  const own = isFile(join(root, "src/lib.rs")) ? ["--lib", "--bins"] : ["--bins"];
  const targets = files.map((file) =>
    file.startsWith("src/")
      ? own
      : /^tests\/[\w-]+\.rs$/.test(file) && `--test=${file.slice(6, -3)}`,
  );
  return targets.includes(false) ? undefined : [...new Set(targets.flat() as string[])];
}

const TAKES_A_PATH =
  /^(-[rcp]|--(require|import|(experimental-)?loader|env-file|config|file|root(dir|Dir)?|dir|cov|ignore(-glob)?|exclude|deselect|reporter|test-reporter(-destination)?|manifest-path))$/;
const RUNS_SCRIPT = /^(?:npm (?:run(?:-script)? |(?=test))|(?:pnpm|yarn) (?:run )?)([\w:.-]+)$/;
const LINTS =
  /^((npm|pnpm|yarn) (run )?(lint|format)\S*$|(npx )?(eslint|xo|prettier|biome|standard|ruff|flake8)( |$))/;
const DEEPEST_SCRIPT = 5;

/** Undefined if the check cannot be narrowed to these files, and must run whole. */
export function narrowedTo(check: Check, files: string[], root: string): Check | undefined {
  const run = check.only
    ? check.only.replaceAll("{files}", () => shellLine(files))
    : narrowedLine(check.run, files, root, 0);
  return run === undefined ? undefined : { ...check, run, inputs: undefined };
}

/** Narrows the runners in a shell line. A build stays in it, but a linter says nothing about tests. */
function narrowedLine(
  line: string,
  files: string[],
  root: string,
  depth: number,
): string | undefined {
  const commands = simpleCommands(line);
  if (depth > DEEPEST_SCRIPT || commands.some(({ words }) => words[0] === "cd")) return undefined;
  let [done, rest, hasRunner] = ["", line, false];
  for (const command of commands) {
    const at = rest.indexOf(command.text);
    const narrowed =
      narrowedScript(command, files, root, depth) ?? narrowedRunner(command, files, root);
    if (at < 0 || (narrowed === undefined && !LINTS.test(command.text))) continue;
    hasRunner ||= narrowed !== undefined;
    done += rest.slice(0, at) + (narrowed ?? "true");
    rest = rest.slice(at + command.text.length);
  }
  return hasRunner ? done + rest : undefined;
}

/** `npm test` becomes the script itself, since arguments cannot take away the files that it names. */
function narrowedScript(
  { text }: SimpleCommand,
  files: string[],
  root: string,
  depth: number,
): string | undefined {
  const name = RUNS_SCRIPT.exec(text.replace(/ (-s|--silent)\b/, ""))?.[1];
  const scripts: Record<string, unknown> = {
    ...(name ? (readManifest(join(root, "package.json")).scripts as object) : {}),
  };
  const script = name && scripts[name];
  const narrowed = typeof script === "string" && narrowedLine(script, files, root, depth + 1);
  if (!narrowed) return undefined;
  const before = scripts[`pre${name}`]
    ? `${text.split(" ")[0]} run ${quoteWord(`pre${name}`)} && `
    : "";
  return `(${before}export PATH="$PWD/node_modules/.bin:$PATH" && ${narrowed})`;
}

function narrowedRunner(
  { words, written }: SimpleCommand,
  files: string[],
  root: string,
): string | undefined {
  const line = words.join(" ");
  const runner = RUNNERS.find(({ command }) => command.test(line));
  const own = files.filter((file) => runner?.files.test(file));
  if (!runner || own.length === 0 || words.some((word) => /^\d?[<>]|\$/.test(word)))
    return undefined;
  const selection = runner.select ? runner.select(own, root) : own;
  if (!selection) return undefined;

  const { index = 0, 0: matched = "" } = runner.command.exec(line) ?? {};
  const start =
    words.findIndex((_, at) => words.slice(0, at + 1).join(" ").length >= index + matched.length) +
    1;
  const namesTests = (word: string, at: number): boolean =>
    at >= start &&
    !word.startsWith("-") &&
    !TAKES_A_PATH.test(words[at - 1] ?? "") &&
    (/\*|\/\.\.\.$/.test(word) || !!lstatIfPresent(join(root, word)));
  const kept = written.filter((_, at) => !namesTests(words[at] ?? "", at));
  const end = kept.indexOf("--", start) < 0 ? kept.length : kept.indexOf("--", start);
  return kept.toSpliced(end, 0, shellLine(selection)).join(" ");
}
