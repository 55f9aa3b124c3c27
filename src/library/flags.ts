// The flags of a run, and their parsers. The command line and the library both use them.

import { type Command, type CommanderError, InvalidArgumentError } from "commander";
import { DURATION_WANTED } from "../store/settings/fields.ts";
import type { WrittenSettings } from "../store/settings/schema.ts";
import { parseDuration } from "../system/duration.ts";

export interface ProjectFlags {
  directory?: string;
  track?: string;
}

/** The parsed flags that change what a run does. Times are in milliseconds. */
export interface RunFlags extends ProjectFlags {
  maxIterations?: number;
  agent?: string;
  model?: string;
  timeout?: number;
  requireVerified?: boolean;
  worktree?: boolean;
  isolate?: boolean;
  sandbox?: boolean;
  maxWait?: number;
  budgetUsd?: number;
  budgetTokens?: number;
  budgetTime?: number;
  budgetIterations?: number;
  junit?: string;
  parallel?: number | undefined;
}

export function withProjectFlags(command: Command): Command {
  return command
    .option("-C, --directory <dir>", "start in this folder", someText)
    .option("--track <id>", "work on this track, not the active one", someText);
}

/** The flags that `run`, `step` and `resume` share. */
export function withRunFlags(command: Command): Command {
  return withBackgroundJobFlags(command)
    .option("--dry-run", "print the next prompt; call no agent, and write nothing")
    .option("--max-iterations <n>", "the cap on the track's iterations, over all runs", wholeNumber)
    .option("--budget-iterations <n>", "pause after this many iterations of this run", wholeNumber)
    .option("--junit <file>", "write the checks and criteria as JUnit XML", someText)
    .option("--parallel <n>", "how many tasks, steps or tracks may run at once", atLeastOne)
    .option("--isolate", "give the agent a private checkout, and leave your folder alone")
    .option("--no-isolate", "let the agent work in your folder, whatever `isolate` says")
    .option("--worktree", "isolate, and land on branch loop/<id>")
    .option("--no-worktree", "land on your own branch, whatever `worktree` says")
    .option("--require-verified", "exit 7 rather than complete on the agent's word alone");
}

/** The flags of every command that calls a model. */
export function withBackgroundJobFlags(command: Command): Command {
  return command
    .option("--agent <name>", "the agent for every role", someText)
    .option("--model <id>", "the model for every role", someText)
    .option("--timeout <time>", "the limit for one agent call, such as 20m", duration)
    .option("--max-wait <time>", "the longest wait for a limit to end", durationOrZero)
    .option("--budget-usd <amount>", "pause at this cost, estimated at API prices", amount)
    .option("--budget-tokens <n>", "pause once the track has used this many", wholeNumber)
    .option("--budget-time <time>", "pause once this run has lasted this long", duration)
    .option("--sandbox", "confine agents and checks to a private checkout")
    .option("--no-sandbox", "run them unconfined, whatever `sandbox` says")
    .option("--quiet", "print only warnings and the summary");
}

export function settingsFrom(options: RunFlags): WrittenSettings {
  const { agent, model, timeout, maxIterations, maxWait, worktree, isolate } = options;
  const budget = {
    usd: options.budgetUsd,
    tokens: options.budgetTokens,
    time: options.budgetTime,
    iterations: options.budgetIterations,
  };
  return {
    agent,
    model,
    timeout,
    max_iterations: maxIterations,
    max_wait: maxWait,
    budget,
    worktree,
    isolate,
    sandbox: options.sandbox,
    parallel: options.parallel,
  };
}

/** Commander's message about a bad command line, as one line. */
export function mistakeIn({ message }: CommanderError): string {
  return message.replace(/^error: /, "").replaceAll("\n", " ");
}

function amount(written: string): number {
  if (/^\d*\.?\d+$/.test(written)) return Number(written);
  throw new InvalidArgumentError("Write a plain number, such as 2.50.");
}

function durationOrZero(written: string): number {
  return parseDuration(written) === 0 ? 0 : duration(written);
}

function wholeNumber(written: string): number {
  if (/^\d+$/.test(written.trim())) return Number(written);
  throw new InvalidArgumentError("Write a whole number.");
}

export function atLeastOne(written: string): number {
  if (wholeNumber(written) > 0) return Number(written);
  throw new InvalidArgumentError("Write 1 or more.");
}

export function duration(written: string): number {
  const ms = parseDuration(written);
  if (ms) return ms;
  throw new InvalidArgumentError(`Write ${DURATION_WANTED}.`);
}

/** Rejects a flag in place of a value: `--agent --dry-run` must not start a real run. */
export function someText(written: string): string {
  if (written.trim() && !written.startsWith("--")) return written.trim();
  throw new InvalidArgumentError("It needs a value.");
}
