// What an agent CLI needs in the sandbox: its login, its settings, its API, and a place for its state.
// Its real folder stays read-only, since a hook or an MCP server added there would later run
// unconfined. The CLI is pointed at a private folder instead, which links to what it needs.

import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join } from "node:path";
import {
  copyAtomic,
  followLinks,
  isFile,
  listFolder,
  lstatIfPresent,
  writeFlushed,
} from "../system/files.ts";
import { type PathRule, rulesFor, type SandboxPolicy } from "../system/sandbox/policy.ts";
import { findProgram } from "../system/shell.ts";
import { MIB, readClipped } from "../system/text.ts";
import { linkEntries } from "../workspace/sandbox/caches.ts";
import { keptInSight } from "../workspace/sandbox/sandbox.ts";
import type { CliFolder, CliNeeds } from "./adapter.ts";
import { type Agent, builtInAgent, REAL_AGENTS } from "./agent.ts";

export interface SandboxedCall {
  policy: SandboxPolicy;
  /** Call it when the CLI has ended. */
  finish(): void;
}

const API_ADDRESS = /(?:base_?url|endpoint)\W{1,6}(https?:\/\/[^\s"'\\]+)/gi;

/** An agent of the user's own may still start a known CLI, as `gemini --acp` does. */
function needsOf({ adapter, command }: Agent): CliNeeds | undefined {
  const words = [command].flat().flatMap((part) => part.split(/\s+/));
  const programs = words.map((word) => basename(word).split(/[-@]/)[0]);
  const started = REAL_AGENTS.find((name) => programs.includes(name));
  return adapter.needs ?? (started ? builtInAgent(started)?.adapter.needs : undefined);
}

/** `callFolder` is private to this call, and holds its prompt. */
export function sandboxCall(agent: Agent, base: SandboxPolicy, callFolder: string): SandboxedCall {
  const env = { ...process.env, ...agent.env };
  const needs = needsOf(agent);
  const folders = (needs?.folders ?? []).map((each, at) =>
    privateFolder(each, env, join(callFolder, `state-${at}`)),
  );
  const own = Object.entries(env).filter(([name]) => needs?.variables.test(name));
  // The CLI's settings may name another provider, and the variable that has its key.
  const settings = [...own.map((pair) => pair.join("=")), ...folders.map(({ text }) => text)].join(
    "\n",
  );
  const isNeeded = (name: string): boolean =>
    !!needs?.variables.test(name) || settings.includes(name);
  const addresses = [...settings.matchAll(API_ADDRESS)].flatMap(([, url = ""]) =>
    URL.canParse(url) ? new URL(url).host : [],
  );
  const [program = ""] = [agent.command].flat()[0]?.split(" ") ?? [];

  return {
    policy: {
      rules: [
        ...keptInSight(findProgram(program, "/", env.PATH) ?? ""),
        ...base.rules,
        ...rulesFor("write", [callFolder]),
        ...folders.flatMap(({ rules }) => rules),
      ],
      network: Array.isArray(base.network)
        ? [...base.network, ...(needs?.hosts ?? []), ...addresses]
        : base.network,
      withheld: base.withheld.filter((name) => !isNeeded(name)),
      env: Object.assign({}, base.env, needs?.env, ...folders.map((folder) => folder.env)),
    },
    finish() {
      for (const folder of folders) folder.keepLogins();
    },
  };
}

interface PrivateFolder {
  env: Record<string, string>;
  rules: PathRule[];
  /** The text of its settings files. */
  text: string;
  keepLogins(): void;
}

function privateFolder(cli: CliFolder, env: NodeJS.ProcessEnv, parent: string): PrivateFolder {
  const { variable, inside = "", settings = [], logins = [], copied } = cli;
  const realParent = env[variable] || join(homedir(), cli.fallback);
  const [real, own] = [join(realParent, inside), join(parent, inside)];
  // Other programs may use the same variable, and must still find their folders.
  if (inside)
    linkEntries(
      parent,
      realParent,
      listFolder(realParent).filter((name) => name !== inside),
    );
  linkEntries(own, real, [...settings, ...logins]);
  const original = copied && join(env[variable] ? real : dirname(real), copied);
  if (original && isFile(original)) copyAtomic(followLinks(original), join(own, copied));

  const settingsFiles = settings
    .map((name) => join(real, name))
    .filter((file) => /\.(jsonc?|toml)$/.test(file));
  return {
    env: { [variable]: parent },
    rules: [
      ...rulesFor("read", [real]),
      ...rulesFor("write", [own, ...logins.map((name) => join(real, name)).filter(isFile)]),
    ],
    text: settingsFiles
      .filter(isFile)
      .map((file) => readClipped(file, MIB))
      .join("\n"),
    // A CLI that renews its login by a rename replaces the link, and the old token no longer works.
    keepLogins() {
      for (const name of logins) {
        if (!lstatIfPresent(join(own, name))?.isFile() || !isFile(join(real, name))) continue;
        writeFlushed(join(real, name), readFileSync(join(own, name)));
      }
    },
  };
}
