// Resolves an agent's name to an adapter and a command line.

import { relative, resolve } from "node:path";
import type { Routing } from "../store/track.ts";
import { InputError, type Place } from "../system/errors.ts";
import { isFile, isInside } from "../system/files.ts";
import { suggestName } from "../system/nearest.ts";
import { findProgram, missingProgramIn, quoteWord, SH } from "../system/shell.ts";
import type { Adapter, Invocation } from "./adapter.ts";
import { acpAdapter } from "./adapters/acp.ts";
import { agyAdapter } from "./adapters/agy.ts";
import { claudeAdapter } from "./adapters/claude.ts";
import { codexAdapter } from "./adapters/codex.ts";
import { commandAdapter } from "./adapters/command.ts";
import { demoAdapter } from "./adapters/demo.ts";
import { geminiAdapter } from "./adapters/gemini.ts";
import { opencodeAdapter } from "./adapters/opencode.ts";

/** The built-in agents. When no agent is configured, the first one found on the PATH is used. */
const ADAPTERS: Adapter[] = [
  claudeAdapter,
  codexAdapter,
  geminiAdapter,
  opencodeAdapter,
  agyAdapter, // last, because it is untested and denies commands unless the user has allowed them
  demoAdapter, // the only one that is never picked automatically
];

export const BUILT_IN_AGENTS = ADAPTERS.map(({ type }) => type);

export const REAL_AGENTS = BUILT_IN_AGENTS.filter((name) => name !== "demo");

export interface Agent {
  name: string;
  adapter: Adapter;
  /** A program with its arguments, or a line for sh. */
  command: string[] | string;
  args: string[];
  env: Record<string, string>;
}

const PROMPT_FILE = "{prompt_file}";
const LONGEST_NAME = 255;

function adapterOfType(type: string): Adapter | undefined {
  return ADAPTERS.find((adapter) => adapter.type === type);
}

export function builtInAgent(name: string): Agent | undefined {
  const adapter = adapterOfType(name);
  return adapter && { name, adapter, command: adapter.command, args: [], env: {} };
}

/** Looks up a user-defined or built-in agent. `place` locates the name for error messages. */
export function agentNamed(track: Routing, name: string, place: Place | undefined): Agent {
  const { agents } = track.settings;
  const definition = Object.hasOwn(agents, name) ? agents[name] : undefined;
  if (!definition) {
    const builtIn = builtInAgent(name.toLowerCase());
    if (builtIn) return builtIn;
    const known = [...BUILT_IN_AGENTS, ...Object.keys(agents)];
    throw unknownAgent(name, known, place);
  }

  const { command, args = [], env = {} } = definition;
  const type = definition.type?.toLowerCase() ?? (command ? undefined : name);
  const adapter =
    type === undefined ? commandAdapter : type === "acp" ? acpAdapter : adapterOfType(type);
  if (adapter && (command ?? adapter.command).length > 0)
    return { name, adapter, command: command ?? adapter.command, args, env };
  if (definition.type && !adapter) {
    const remedy = suggestName(definition.type, [...BUILT_IN_AGENTS, acpAdapter.type]);
    throw new InputError(
      `there is no agent type "${type}"`,
      remedy,
      track.placeOf("agents", name, "type"),
    );
  }
  const remedy = adapter
    ? "Give it the line that starts it, such as `command: [gemini, --acp]`."
    : 'Give it `command: ["./my-agent.sh"]`, or the `type` of a built-in agent.';
  throw new InputError(`agent "${name}" has no command`, remedy, track.placeOf("agents", name));
}

/** Returns the name of the agent's program if that program is not installed. */
export function missingProgram({ command, env }: Agent, cwd: string): string | undefined {
  if (typeof command === "string") return missingProgramIn(command, cwd, env.PATH);
  const [program = ""] = command;
  return findProgram(program, cwd, env.PATH) ? undefined : program;
}

/**
 * A private checkout lacks the user's agent script if the script is not committed. This points such
 * paths at the user's copy under `root`.
 */
export function runnableIn(cwd: string, agent: Agent, root: string): Agent {
  if (cwd === root) return agent;
  const path = agent.env.PATH ?? process.env.PATH;
  const located = (word: string, at: number): string => {
    if (word.length > LONGEST_NAME) return word;
    const isSearched = at === 0 && !word.includes("/");
    const users = isSearched ? findProgram(word, root, path) : resolve(root, word);
    // A program on the PATH outside the project works from any folder.
    if (!users || !isFile(users) || (isSearched && !isInside(root, users))) return word;
    return isFile(resolve(cwd, isSearched ? relative(root, users) : word)) ? word : users;
  };
  const { command } = agent;
  if (typeof command !== "string") return { ...agent, command: command.map(located) };
  let at = 0;
  const line = command.replace(/(?<=^|\s)[\w./-]+(?=\s|$)/g, (word) =>
    quoteWord(located(word, at++)),
  );
  return { ...agent, command: line };
}

export function installedAgents(cwd: string): string[] {
  return REAL_AGENTS.filter((name) => findProgram(adapterOfType(name)?.command[0] ?? name, cwd));
}

export interface CommandLine {
  argv: string[];
  env: Record<string, string>;
  stdinFile: string | undefined;
  endsItsChildren: boolean;
}

export function commandLineOf(agent: Agent, asked: Omit<Invocation, "userArgs">): CommandLine {
  const { command } = agent;
  const withFile = (word: string): string => word.replaceAll(PROMPT_FILE, () => asked.promptFile);
  const launch = agent.adapter.launch({ ...asked, userArgs: agent.args.map(withFile) });

  const takesFile = [command, agent.args].flat().some((word) => word.includes(PROMPT_FILE));
  const defaults = Object.entries(launch.defaults ?? {}).filter(([name]) => !(name in process.env));
  const argv =
    typeof command === "string"
      ? throughShell(command, launch.args, asked.promptFile)
      : [...command.map(withFile), ...launch.args];
  return {
    argv: [...(launch.client ?? []), ...argv],
    endsItsChildren: launch.client !== undefined,
    env: { ...Object.fromEntries(defaults), ...agent.env, ...launch.env },
    stdinFile: launch.stdin === "prompt" && !takesFile ? asked.promptFile : undefined,
  };
}

/** Passes the arguments as "$@", so that the shell never interprets a prompt. */
function throughShell(line: string, args: string[], promptFile: string): string[] {
  const script = line.replace(/(["']?)\{prompt_file\}\1/g, () => quoteWord(promptFile));
  return args.length > 0 ? [SH, "-c", `${script} "$@"`, "sh", ...args] : [SH, "-c", script];
}

export function unknownAgent(name: string, known: string[], place?: Place): InputError {
  const remedy = `${suggestName(name, known)} Your own program goes under \`agents:\` in tracks.yaml.`;
  return new InputError(`there is no agent "${name}"`, remedy, place);
}
