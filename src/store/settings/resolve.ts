import { parseDuration } from "../../system/duration.ts";
import { InputError, type Place } from "../../system/errors.ts";
import { oneLine } from "../../system/text.ts";
import { MINUTE_MS } from "../../system/time-units.ts";
import { type PageCheck, pageCheckCommand } from "./page-check.ts";
import type { CheckAsWritten, Meta, WrittenCheck, WrittenSettings } from "./schema.ts";
import { isMapping } from "./tidy.ts";
import type { KeyPath, YamlFile } from "./yaml-file.ts";

export const IS_CI = !/^(|0|false)$/i.test(process.env.CI ?? "");

const CHECK_TIMEOUT_MS = 10 * MINUTE_MS;

const DEFAULTS = {
  workflow: "refine",
  agents: {},
  roles: {},
  permissions: "edit",
  allow_commands: [],
  timeout: 20 * MINUTE_MS,
  keep_awake: true,
  // Nobody wants to pay for a CI machine that sleeps for hours.
  max_wait: (IS_CI ? 10 : 6 * 60) * MINUTE_MS,
  outage_ttl: 30 * MINUTE_MS,
  limit_patterns: [],
  budget: {},
  on: {},
  protect: [],
  test_changes: "review",
  require_red: false,
  thorough: false,
  verifier: false,
  backlog: "AGENTS.md",
  max_attempts: 3,
  max_slices: 10,
  baseline: "fix",
  worktree: false,
  copy: [],
  preflight: true,
  discover: false,
  parallel: 1,
} satisfies WrittenSettings;

export interface Check {
  name: string;
  run: string;
  timeoutMs: number;
  retries: number;
  inputs?: string[] | undefined;
  /** A command that runs only the test files that are put in place of `{files}`. */
  only?: string | undefined;
  /** For a hidden check, the folder of its files, as the user wrote it. */
  hidden?: string | undefined;
  /** For a page check, the settings from which `run` was built. */
  pages?: PageCheck | undefined;
}

/** A track's settings, merged from the defaults, tracks.yaml, meta.yaml and the flags. */
export type Settings = Omit<WrittenSettings, "checks" | "probes"> &
  Required<Pick<WrittenSettings, keyof typeof DEFAULTS>> & { checks: Check[]; probes: Check[] };

export interface Layer {
  values: WrittenSettings;
  /** The file that the values came from. Undefined for flags and the environment. */
  file?: YamlFile;
}

/** Later layers win. A setting made of keys, such as `roles`, is merged key by key. */
export function resolveSettings(layers: Layer[]): Settings {
  const merged: Record<string, unknown> = { ...DEFAULTS };
  for (const [key, value] of layers.flatMap((layer) => Object.entries(layer.values))) {
    const earlier = merged[key];
    // `--sandbox` turns the sandbox on, and must not drop the restrictions that a file gives it.
    if (key === "sandbox" && value === true && isMapping(earlier)) continue;
    if (isMapping(earlier) && isMapping(value)) {
      merged[key] = { ...earlier, ...withoutUnset(value) };
    } else if (value !== undefined) merged[key] = value;
  }
  const written = merged as Omit<Settings, "checks" | "probes"> & WrittenSettings;
  const { checks = [], probes = [], browser } = written;
  return { ...written, checks: named(checks, browser), probes: named(probes, browser) };
}

function withoutUnset(values: object): object {
  return Object.fromEntries(Object.entries(values).filter(([, value]) => value !== undefined));
}

/** Reads the only setting that can come from the environment. It overrides the files. */
export function fromEnvironment(): WrittenSettings {
  const written = process.env.TRACKLOOP_OUTAGE_TTL_SECONDS;
  if (!written) return {};
  const outage_ttl = parseDuration(written);
  if (outage_ttl !== undefined) return { outage_ttl };
  throw new InputError(
    `TRACKLOOP_OUTAGE_TTL_SECONDS cannot be "${written}"`,
    "Set it to a number of seconds.",
  );
}

/** The file and line that set the effective value. Undefined for a flag or a default. */
export function placeOfSetting(layers: Layer[], path: KeyPath): Place | undefined {
  const has = (values: unknown): boolean =>
    path.reduce(
      (value, key) => (value as Record<PropertyKey, unknown> | undefined)?.[key],
      values,
    ) !== undefined;
  return layers.findLast((layer) => has(layer.values))?.file?.placeOf(path);
}

/** meta.yaml's settings, with the two `_override` keys under their usual names. */
export function withoutAliases(meta: Meta, file: YamlFile): WrittenSettings {
  const either = <T>(key: string, plain: T | undefined, alias: T | undefined): T | undefined => {
    if (plain === undefined || alias === undefined || plain === alias) return plain ?? alias;
    throw new InputError(
      `${key} is ${plain}, but ${key}_override, another name for it, is ${alias}`,
      "Remove one of the two.",
      file.placeOf([`${key}_override`]),
    );
  };
  return {
    ...meta,
    max_iterations: either("max_iterations", meta.max_iterations, meta.max_iterations_override),
    model: either("model", meta.model, meta.model_override),
  };
}

function named(written: WrittenCheck[], browser: string | undefined): Check[] {
  const taken = new Set<string>();
  return written.map((entry) => {
    const check = typeof entry === "string" ? { run: entry } : entry;
    const { page, like, start } = check;
    const pages = page && like ? { page, like, start } : undefined;
    const run = pages ? pageCheckCommand(pages, browser) : (check.run ?? "");
    // Agents learn a hidden check's name, and its command may say too much.
    const usual = check.hidden ? "hidden check" : oneLine(pages ? `page ${page}` : run, 80);
    const wanted = check.name ?? usual;
    let name = wanted;
    for (let count = 2; taken.has(name); count++) name = `${wanted} (${count})`;
    taken.add(name);
    const { timeout = CHECK_TIMEOUT_MS, retries = 0, inputs, only, hidden } = check;
    return {
      name,
      run,
      timeoutMs: timeout,
      retries,
      ...(inputs && { inputs }),
      ...(only && { only }),
      ...(hidden && { hidden }),
      ...(pages && { pages }),
    };
  });
}

export function plainCheck(run: string, name = oneLine(run, 80)): Check {
  return { name, run, timeoutMs: CHECK_TIMEOUT_MS, retries: 0 };
}

/** The shortest way to write the check in a settings file. */
export function asWritten(check: Check): CheckAsWritten {
  const { name, run, timeoutMs, retries, only, hidden, pages } = check;
  const rest = { ...(hidden && { hidden }), timeout: `${timeoutMs / 1000}s`, retries };
  if (pages) return { name, ...pages, ...rest };
  const isPlain = name === plainCheck(run).name && timeoutMs === CHECK_TIMEOUT_MS && retries === 0;
  return isPlain && !only && !hidden ? run : { name, run, ...(only && { only }), ...rest };
}

/** The checks whose command and output an agent may see. */
export function visible(checks: Check[]): Check[] {
  return checks.filter(({ hidden }) => !hidden);
}
