// The shell commands that an agent may run under `permissions: edit`. `*` stands for any text.

import { join } from "node:path";
import { visible } from "../store/settings/resolve.ts";
import type { Track } from "../store/track.ts";
import { simpleCommands } from "../system/shell.ts";
import { buildAndChecks } from "../verify/checkout/build-command.ts";
import { readManifest } from "../verify/test-guard/manifests.ts";

export const READING_COMMANDS = [
  ...["status", "diff", "log", "show", "blame", "grep", "ls-files"].map((verb) => `git ${verb} *`),
  ...["ls", "grep", "head", "tail", "wc"].map((program) => `${program} *`),
];

/** A check's step with one of these programs would mean something else with further arguments. */
const EXACT_ONLY =
  /^(\S*\/)?(rm|rmdir|mv|cp|ln|chmod|cd|kill|pkill|curl|wget|git|docker|sudo|find|env|exec|eval|exit|set|export|echo|test|true|false|if|then|else|fi|for|while|do|done|!|\[|\{|\})$/;

/** A test runner's own words, without the files and options that choose the tests. */
const TEST_RUNNER =
  /^(?:(?:npx|bunx|yarn|pnpm(?: exec)?|(?:uv|poetry) run|bundle exec) )?(?:\S*\/)?(?:(?:go|cargo|deno|bun|mix|swift|dotnet|mvnw?|gradlew?) test|(?:node|tsx)(?: --\S+| tsx)*? --test|python[\d.]* -m (?:pytest|unittest)|pytest|jest|vitest|mocha|ava|tap|rspec|phpunit|ctest)(?= |$)/;

const RUNS_SCRIPT = /^(npm|pnpm|yarn|bun) (?:run )?([\w:-]+)$/;
const NODE_PACKAGE = /^(jest|vitest|mocha|ava|tap|tsx)\b/;

export function allowedCommands(track: Track): string[] {
  const { scripts = {} } = readManifest(join(track.project.root, "package.json"));
  const checks = visible(buildAndChecks(track)).map(({ run }) => run);
  const steps = checks.flatMap(simpleCommands);
  const extensible = steps.filter(({ words: [program = ""] }) => !EXACT_ONLY.test(program));
  const runners = steps.flatMap(({ text }) => runnersOf(text, scripts as Scripts));
  const open = [...extensible.map(({ text }) => text), ...runners].map((start) => `${start} *`);
  return [...new Set([...checks, ...open, ...track.settings.allow_commands, ...READING_COMMANDS])];
}

type Scripts = Record<string, unknown>;

/** The ways to start the test runners behind a command, following package.json's scripts. */
function runnersOf(command: string, scripts: Scripts, depth = 0): string[] {
  const plain = command.replace(/^((\w+=\S*|nyc|c8|cross-env) )+/, "");
  const runner = TEST_RUNNER.exec(plain)?.[0];
  if (runner) return [NODE_PACKAGE.test(runner) ? `npx ${runner}` : runner];

  const [, manager, name = ""] = RUNS_SCRIPT.exec(plain) ?? [];
  const script = scripts[name];
  if (typeof script !== "string" || depth > 2) return [];
  const inside = simpleCommands(script).flatMap(({ text }) => runnersOf(text, scripts, depth + 1));
  return [`${manager} run ${name}`, ...inside];
}
