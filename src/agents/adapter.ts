// The interface between trackloop and an agent CLI. Each file in adapters/ implements `Adapter`.

import type { Usage } from "../store/bus.ts";
import { simpleCommands } from "../system/shell.ts";

export type Access = "read-only" | "edit" | "full";

/** What one call asks of an agent CLI. */
export interface Invocation {
  prompt: string;
  /** A private file that holds the prompt for the length of the call. */
  promptFile: string;
  cwd: string;
  /** The top of the checkout that `cwd` is in. */
  top: string;
  model: string | undefined;
  access: Access;
  /** The call runs in trackloop's sandbox, inside which the CLI's own may not be able to start. */
  isSandboxed?: boolean | undefined;
  /** Adds the CLI's own web search tool to `read-only` access. */
  maySearch?: boolean | undefined;
  /** The shell commands that `edit` access must allow; `*` stands for any text. */
  commands: string[];
  /**
   * The drafts folder, relative to `cwd`. Git ignores it, but the agent must be able to read it.
   */
  draftsFolder: string;
  /** The JSON Schema of the reply, where the role must return data. */
  schema?: object;
  timeoutMs: number;
  /** The user's own arguments, from `agents`. */
  userArgs: string[];
  /** What is left of the budget, for CLIs that can stop themselves. */
  budgetUsd: number | undefined;
  /** Makes another private file for the length of the call, and returns its path. */
  addFile(name: string, content: string): string;
}

export interface Launch {
  /** A program of trackloop's that starts the agent and talks to it. The agent's command follows it. */
  client?: string[];
  args: string[];
  env?: Record<string, string> | undefined;
  /** Variables that the user's environment overrides. */
  defaults?: Record<string, string> | undefined;
  stdin: "prompt" | "empty";
}

export interface Action {
  tool: string;
  detail: string;
}

export type FailureKind =
  | "limit"
  | "overloaded"
  | "network"
  | "auth"
  | "credit"
  | "unknown_model"
  /** The CLI ended before it reached its model. */
  | "not_started"
  /** This piece of work was too much for one call: a full context, a turn cap or an output cap. */
  | "task"
  | "other";

export interface AgentError {
  message: string;
  /** Set if the CLI's events say it. Otherwise it is judged from the other fields. */
  kind?: FailureKind | undefined;
  /** The CLI stopped at the timeout that it was given. */
  isTimeout?: boolean;
  /** The provider's HTTP status. */
  status?: number | undefined;
  /** When the limit ends, if an event said so. */
  resetsAt?: number | undefined;
  /** The provider's Retry-After header. */
  retryAfter?: string | undefined;
  /** The CLI retried this error itself, so the error is probably transient. */
  retried?: boolean;
  /** The CLI stopped at the budget that it was given. */
  isBudget?: boolean;
}

export type AgentEvent =
  | { type: "text"; text: string }
  | ({ type: "tool_call" } & Action)
  | { type: "tool_result"; failed: boolean }
  | ({ type: "denial" } & Action)
  /** The call's totals so far. Each usage event replaces the previous one. */
  | { type: "usage"; usage: Usage; costUsd?: number }
  | ({ type: "error" } & AgentError)
  /**
   * The CLI met an error, and will try again by itself. `hasFallback` means that it has another way
   * to its provider left, so this failure is no reason to give up.
   */
  | { type: "retry"; error: AgentError; mayWaitLong: boolean; hasFallback?: boolean }
  | { type: "warning"; message: string }
  /** The final message, unless the CLI `isWaiting` for background work that starts another turn. */
  | { type: "result"; message: string; isWaiting?: boolean }
  /** The CLI has begun another turn, whose result will replace the last one. */
  | { type: "resumed" }
  /** The CLI has got past its last error, and has finished its turn after all. */
  | { type: "recovered" };

/** Turns one call's output into events. */
export interface Reader {
  /** Called with each line of stdout that is a JSON object. */
  line?(json: object): AgentEvent[];
  /** Called with each line of stderr. */
  errorLine?(text: string): AgentEvent[];
  /** Whether `end` needs stdout although the reader has a `line` method. */
  keepsOutput?: boolean;
  /**
   * Called after the process exits, with the tail of each stream. `stdout` is empty if the reader
   * has a `line` method, unless it `keepsOutput`.
   */
  end?(output: { stdout: string; stderr: string }): AgentEvent[];
}

/** A folder in which a CLI keeps its settings, login and state. */
export interface CliFolder {
  /** The variable that moves it. */
  variable: string;
  /** That variable's default, from the home folder. */
  fallback: string;
  /** The folder's name, if the variable names its parent. */
  inside?: string;
  /** The entries that the CLI must read. */
  settings?: string[];
  /** The files that it rewrites when it renews its login. */
  logins?: string[];
  /** A file of both settings and state, which by default lies beside the folder. */
  copied?: string;
}

/** What a CLI needs inside the sandbox. */
export interface CliNeeds {
  folders: CliFolder[];
  /** The names of its own variables, secret ones too. */
  variables: RegExp;
  /** The hosts of its API and its login. */
  hosts: string[];
  env?: Record<string, string>;
}

export interface Adapter {
  /** The name that users write in `--agent` and `agent:`. */
  type: string;
  /** The default program, and any arguments that belong to it. */
  command: string[];
  /** Shown when a run starts. */
  notice?: string;
  /** For a CLI that cannot be told which commands to allow: how the user allows them. */
  howToAllow?: string;
  /** Shown when the program is not installed. */
  install: string;
  /** Shown when the CLI is not logged in. */
  login?: string;
  /** The version of the real CLI that the tests run. */
  testedVersion?: string;
  /** Exit codes that say what went wrong. */
  exitCodes?: Record<number, FailureKind>;
  /** What the CLI reports, and therefore which budgets can be enforced. */
  reports: ("tokens" | "cost")[];
  needs?: CliNeeds;
  launch(invocation: Invocation): Launch;
  reader(): Reader;
}

/** A flag with its value, or nothing if there is no value. */
export function flag(name: string, value: string | undefined): string[] {
  return value === undefined ? [] : [name, value];
}

/**
 * Adds the parts of each compound command, since CLIs check permissions for each part separately.
 */
export function withSubcommands(commands: string[]): string[] {
  return [
    ...new Set(commands.flatMap((line) => [line, ...simpleCommands(line).map(({ text }) => text)])),
  ];
}

/** Spells out that "npm test *" also allows the bare "npm test". */
export function withBareForms(commands: string[]): string[] {
  return [...new Set(commands.flatMap((command) => [command.replace(/ \*$/, ""), command]))];
}

/** Picks the most informative field of a tool call's input, for display. */
export function detailOf(input: unknown): string {
  const fields = { ...(input as Record<string, unknown>) };
  const preferred = ["command", "file_path", "filePath", "path", "pattern", "url", "query"];
  return String(
    preferred.map((name) => fields[name]).find((value) => typeof value === "string") ?? "",
  );
}
