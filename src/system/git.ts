// All git commands go through this module. Queries use simple-git; `spawnGit` lists the exceptions.

import { spawn } from "node:child_process";
import { simpleGit } from "simple-git";
import { errorCode, MachineError } from "./errors.ts";
import { isFolder } from "./files.ts";
import { RUN_MARK } from "./process/mark.ts";

export interface GitOptions {
  cwd: string;
  env?: Record<string, string>;
  /** Settings for this command alone, each as "key=value". */
  config?: string[];
  input?: string | Buffer;
  /** Output past this many bytes is dropped. */
  limit?: number;
}

export interface GitResult {
  exitCode: number;
  stdout: string;
  stderr: string;
}

const GIT_NOT_INSTALLED = 127;
const GIT_FATAL = 128;

export const OBJECT_ID = /^[0-9a-f]{40,64}$/;

export const NO_HOOKS = "core.hooksPath=/dev/null";

/** Git sets these for its hooks. If inherited, they would point git at the wrong repository. */
const LOCATING =
  /^GIT_(DIR|WORK_TREE|INDEX_FILE|PREFIX|COMMON_DIR|OBJECT_DIRECTORY|\w+_PATHSPECS)$/;

export function environmentWithoutGit(): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => !LOCATING.test(name)));
}

/** Runs git and returns its output without the last newline. Throws if git fails. */
export async function git(args: string[], options: GitOptions): Promise<string> {
  const result = await tryGit(args, options);
  if (result.exitCode !== 0) throw gitFailure(args, result);
  return result.stdout;
}

/** Runs a command that has `-z`, and splits its output at the NULs. */
export async function gitList(args: string[], options: GitOptions): Promise<string[]> {
  return (await git(args, options)).split("\0").filter(Boolean);
}

export async function gitLines(args: string[], options: GitOptions): Promise<string[]> {
  return (await git(args, options)).split("\n").filter(Boolean);
}

/** Runs git and returns its output unchanged, for content that may not be UTF-8. */
export async function gitBytes(args: string[], options: GitOptions): Promise<Buffer> {
  const result = await spawnGit(args, options, "latin1");
  if (result.exitCode !== 0) throw gitFailure(args, result);
  return Buffer.from(result.stdout, "latin1");
}

/** The commit id of HEAD, or undefined before the first commit. */
export async function headOf(options: GitOptions): Promise<string | undefined> {
  const result = await tryGit(["rev-parse", "-q", "--verify", "HEAD"], options);
  return result.exitCode === 0 ? result.stdout : undefined;
}

export function gitFailure(args: string[], result: GitResult): MachineError {
  return new MachineError(`git ${args[0]} failed: ${result.stderr.trim()}`);
}

// Never start a file-watching daemon, and print paths without escapes.
const ALWAYS = ["core.fsmonitor=false", "core.quotePath=false"];

function configAndEnvironment(options: GitOptions): { config: string[]; env: NodeJS.ProcessEnv } {
  return {
    config: [...ALWAYS, ...(options.config ?? [])],
    env: { ...environmentWithoutGit(), LC_ALL: "C", ...options.env },
  };
}

/** Commands that only read, and are therefore safe to interrupt and to repeat. Most print something. */
const QUERY =
  /^(--version|cat-file|config --(bool|get|list)|diff(-tree)?|for-each-ref|grep|log|merge-base|remote( get-url|$)|rev-list|rev-parse|symbolic-ref( -q)? HEAD$|var)( |$)/;

/** Runs git, and returns its exit code instead of throwing on a failure. */
export async function tryGit(args: string[], options: GitOptions): Promise<GitResult> {
  const { cwd, input, limit } = options;
  if (!isFolder(cwd)) return { exitCode: GIT_FATAL, stdout: "", stderr: `${cwd} is not a folder` };

  const isPlainQuery = QUERY.test(args.join(" ")) && !options.env && input === undefined && !limit;
  // With DEBUG set, simple-git may log the whole environment, API keys included.
  const answer = isPlainQuery && !process.env.DEBUG && (await query(args, options));
  const result = answer || (await spawnGit(args, options));
  return { ...result, stdout: result.stdout.replace(/\n$/, "") };
}

/**
 * Returns undefined if git could not start, or was killed. simple-git runs git in trackloop's own
 * process group, so Ctrl-C kills the query too, and the caller has to repeat it.
 */
async function query(args: string[], options: GitOptions): Promise<GitResult | undefined> {
  const { config, env } = configAndEnvironment(options);
  const inheritedConfig = Object.entries(env).flatMap(([name, key = ""]) =>
    /^GIT_CONFIG_KEY_/i.test(name) ? key : [],
  );
  let ending: { exitCode: number | null; stdErr: Buffer[] } | undefined;
  const client = simpleGit({
    baseDir: options.cwd,
    config,
    // The library's guards are for untrusted input. These settings and variables are the user's own.
    allowConfig: [...config.map((setting) => setting.replace(/=.*/s, "")), ...inheritedConfig],
    allowEnvironment: Object.keys(env),
    unsafe: { allowUnsafeConfigEnvCount: true, allowAbbreviatedOptions: true },
    // By default the library stops reading 50 ms after git exits, which can cut the output short.
    completion: { onClose: true, onExit: false },
    // By default a failure that prints nothing counts as a success, and the exit code is lost.
    errors(_error, result) {
      ending = result;
      return undefined;
    },
  });
  // No RUN_MARK here: the watchdog ends a marked process's whole session, which is the user's terminal.
  const stdout = await client.env(env).raw(args);
  if (!ending || ending.exitCode === null || ending.exitCode < 0) return undefined;
  return { exitCode: ending.exitCode, stdout, stderr: Buffer.concat(ending.stdErr).toString() };
}

/**
 * Starts git directly, for the commands that simple-git does not suit:
 * - commands that write, which need a session of their own, so that Ctrl-C does not cut them short
 *   and the watchdog can end their hooks;
 * - commands that read stdin, which the library leaves open if the input is empty;
 * - commands with an output limit or binary output, since the library keeps all output as text;
 * - listings of files, and plumbing on a private index or object store. These often print nothing,
 *   and the library sleeps 50 ms after a silent command, which would add a second to every task.
 */
function spawnGit(
  args: string[],
  options: GitOptions,
  encoding: BufferEncoding = "utf8",
): Promise<GitResult> {
  const { config, env } = configAndEnvironment(options);
  const argv = [...config.flatMap((setting) => ["-c", setting]), ...args];
  const { cwd, input, limit = Number.POSITIVE_INFINITY } = options;
  return new Promise((resolve, reject) => {
    const child = spawn("git", argv, {
      cwd,
      env: { ...env, [RUN_MARK]: "git" },
      detached: true,
      stdio: [input ? "pipe" : "ignore", "pipe", "pipe"],
    });
    let stdout = "";
    let stderr = "";
    child.stdout?.setEncoding(encoding).on("data", (text: string) => {
      if (stdout.length < limit) stdout += text;
    });
    child.stderr?.setEncoding("utf8").on("data", (text: string) => {
      stderr += text;
    });
    child.stdin?.on("error", () => {}).end(input); // if git stops reading, its exit code says why
    child.on("error", (error) => {
      if (errorCode(error) !== "ENOENT") reject(error);
      else resolve({ exitCode: GIT_NOT_INSTALLED, stdout, stderr: "git is not on the PATH" });
    });
    child.on("close", (code) => resolve({ exitCode: code ?? GIT_FATAL, stdout, stderr }));
  });
}
