// Validates the library's options with the command line's own parser, so both reject the same
// values with the same messages.

import { Command } from "commander";
import { InputError } from "../system/errors.ts";
import { suggestName } from "../system/nearest.ts";
import { mistakeIn, type RunFlags, withProjectFlags, withRunFlags } from "./flags.ts";
import type { ProjectOptions, RunSettings } from "./types.ts";

type Options = ProjectOptions & RunSettings;

const FLAGS: Record<keyof Options, string> = {
  cwd: "directory",
  track: "track",
  agent: "agent",
  model: "model",
  timeout: "timeout",
  maxWait: "max-wait",
  maxIterations: "max-iterations",
  budgetUsd: "budget-usd",
  budgetTokens: "budget-tokens",
  budgetTime: "budget-time",
  budgetIterations: "budget-iterations",
  parallel: "parallel",
  isolate: "isolate",
  sandbox: "sandbox",
  worktree: "worktree",
  requireVerified: "require-verified",
  junit: "junit",
};

export function parseOptions(options: Options): RunFlags {
  return withRunFlags(withProjectFlags(new Command()))
    .configureOutput({ outputError: () => {} })
    .exitOverride((error) => {
      throw new InputError(mistakeIn(error), "docs/library.md lists the options.");
    })
    .parse(Object.entries(options).flatMap(asArguments), { from: "user" })
    .opts();
}

function asArguments([name, value]: [string, unknown]): string[] {
  // Ignoring an unknown option, such as a misspelt budget, could cost the caller money.
  if (!Object.hasOwn(FLAGS, name)) {
    throw new InputError(`unknown option "${name}"`, suggestName(name, Object.keys(FLAGS)));
  }
  const flag = FLAGS[name as keyof Options];
  if (value === undefined || value === null) return [];
  if (value === false) return name === "requireVerified" ? [] : [`--no-${flag}`];
  return [value === true ? `--${flag}` : `--${flag}=${value}`];
}
