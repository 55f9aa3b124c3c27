import { basename, join, relative, resolve } from "node:path";
import { simpleCommands } from "../../system/shell.ts";

/** What the checks run, also through package.json scripts. Paths are relative to the root. */
export interface CheckReferences {
  scripts: Set<string>;
  packageScripts: Set<string>;
  programs: Set<string>;
}

export interface NamingContext {
  root: string;
  trackFolder: string;
  /** The `scripts` of this folder's package.json when the work started. */
  scriptsIn(folder: string): Promise<Record<string, string>>;
}

const SHELL = /^(sh|bash|zsh|dash|\.|source)$/;
const INTERPRETER = /^(node|tsx|ts-node|deno|bun|python[\d.]*|ruby|perl|php)$/;
const PACKAGE_MANAGER = /^(npm|pnpm|yarn|bun|run-[sp]|npm-run-all)$/;
const WRAPPER =
  /^(\w+=.*|!|env|exec|time|timeout|\d+[smh]?|npx|cross-env|uv|poetry|bundle|run|if|then|do|\{|-.*)$/s;
const JUDGING_PROGRAM = /^(grep|egrep|diff|cmp|jq|awk|wc|test|\[)$/;
export const NAMED_LIKE_A_CHECK = /check|test|spec|verif|valid|lint|assert|smoke|\bci\b/i;
const NAMED_LIKE_AN_ANSWER = /expected|golden|baseline/i;
const SUBSTITUTION = /\$\(([^()]*)\)/g;

interface ShellLine {
  line: string;
  folder: string;
  /** Another command checks this line's output, as in `test "$(node app.js)" = 5`. */
  isJudged: boolean;
}

export async function namedByChecks(
  lines: string[],
  context: NamingContext,
): Promise<CheckReferences> {
  const named: CheckReferences = {
    scripts: new Set(),
    packageScripts: new Set(),
    programs: new Set(),
  };
  const queue: ShellLine[] = lines.map((line) => ({ line, folder: ".", isJudged: false }));
  const followed = new Set<string>();

  for (const entry of queue) {
    let { folder } = entry;
    const pathOf = (word: string): string => {
      const expanded = word.replace(/\$\{?TRACKLOOP_TRACK_DIR\}?/, () => context.trackFolder);
      return relative(context.root, resolve(context.root, folder, expanded)) || ".";
    };
    for (const [, line = ""] of entry.line.matchAll(SUBSTITUTION)) {
      queue.push({ line, folder, isJudged: true });
    }

    const commands = simpleCommands(entry.line.replace(SUBSTITUTION, "_")).map(({ words }) =>
      withoutWrappers(words),
    );
    for (const [index, [program = "", ...args]] of commands.entries()) {
      const isJudged = entry.isJudged || JUDGING_PROGRAM.test(commands[index + 1]?.[0] ?? "");
      for (const word of [basename(program), ...args]) named.programs.add(word);
      for (const file of harnessFilesOf(program, args, isJudged)) named.scripts.add(pathOf(file));

      if (program === "cd" && args[0]) folder = pathOf(args[0]);
      const inline = SHELL.test(basename(program)) && valueAfter(args, /^-[a-z]*c$/);
      if (inline) queue.push({ line: inline, folder, isJudged });
      if (!PACKAGE_MANAGER.test(basename(program))) continue;

      const packageFolder = pathOf(
        valueAfter(args, /^(--prefix|--cwd|--dir|-C|-w|--workspace)$/) ?? ".",
      );
      const scripts = await context.scriptsIn(packageFolder);
      for (const script of scriptNames(args)) {
        named.packageScripts.add(script);
        const line = scripts[script];
        if (typeof line !== "string" || followed.has(join(packageFolder, script))) continue;
        followed.add(join(packageFolder, script));
        queue.push({ line, folder: packageFolder, isJudged });
      }
    }
  }
  return named;
}

/**
 * The files of one command that belong to the test harness. In `./check.sh | grep ok` check.sh
 * does, but in `node app.js | grep ok` app.js is the code under test.
 */
function harnessFilesOf(program: string, args: string[], isJudged: boolean): string[] {
  if (JUDGING_PROGRAM.test(program)) return args.filter((arg) => NAMED_LIKE_AN_ANSWER.test(arg));
  const executed = [
    ...(program.includes("/") ? [program] : []),
    ...executedFiles(basename(program), args),
  ];
  return executed.filter((file) => !isJudged || NAMED_LIKE_A_CHECK.test(basename(file)));
}

function withoutWrappers(words: string[]): string[] {
  const first = words.findIndex((word) => !WRAPPER.test(word));
  return first < 0
    ? []
    : words.slice(first).flatMap((word) => /^(--[\w-]+)=(.*)$/s.exec(word)?.slice(1) ?? word);
}

function valueAfter(args: string[], flag: RegExp): string | undefined {
  const at = args.findIndex((arg) => flag.test(arg));
  return at < 0 ? undefined : args[at + 1];
}

function scriptNames(args: string[]): string[] {
  return args
    .filter((arg) => !arg.startsWith("-") && !/^run(-script)?$/.test(arg))
    .map((arg) => (arg === "t" ? "test" : arg))
    .flatMap((name) => [`pre${name}`, name, `post${name}`]);
}

/**
 * The script that an interpreter runs and the files it preloads, but not the script's arguments.
 */
function executedFiles(program: string, args: string[]): string[] {
  if (!SHELL.test(program) && !INTERPRETER.test(program)) return [];
  const takesCode = SHELL.test(program) ? /^-[a-z]*[cn]$/ : /^(-[cemp]|--check|--eval|--print)$/;
  const takesValue = SHELL.test(program)
    ? /^[-+][a-z]*o$/i
    : /^(-[rIWX]|--(require|import|loader|env-file|test-reporter|conditions))$/;
  const files: string[] = [];
  for (const [index, arg] of args.entries()) {
    if (takesCode.test(arg)) break;
    if (arg.startsWith("-") || arg === "run") continue;
    const isFlagValue = takesValue.test(args[index - 1] ?? "");
    if (!isFlagValue || /[./]/.test(arg)) files.push(arg);
    if (!isFlagValue && !args.includes("--test")) break;
  }
  return files;
}
