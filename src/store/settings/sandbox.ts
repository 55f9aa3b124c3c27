import { homedir } from "node:os";
import { resolve } from "node:path";
import * as z from "zod/mini";
import { HOST_ENTRY } from "../../system/sandbox/hosts.ts";
import { described, texts } from "./fields.ts";

const host = z
  .string()
  .check(
    z.regex(
      HOST_ENTRY,
      'a host with no scheme or path, such as pypi.org, "*.github.com" or localhost:11434',
    ),
  );

const rules = z.object({
  network: described(
    z.union([z.boolean(), z.array(host)], "true, false or a list of hosts"),
    "On by default. A list allows only those hosts, and the agent's own API.",
  ),
  read: described(texts, "Hidden paths that may be read after all."),
  write: described(texts, "Further paths that may be written."),
  env: described(texts, "Secret variables that are passed in after all."),
});

export const sandboxSettings = z.union(
  [z.boolean(), z.enum(["auto"]), rules],
  "true, false, auto, or { network, read, write, env }",
);

export type SandboxRules = Required<z.infer<typeof rules>>;

export function sandboxRules(setting: z.infer<typeof sandboxSettings> | undefined): SandboxRules {
  const {
    network = true,
    read = [],
    write = [],
    env = [],
  } = typeof setting === "object" ? setting : {};
  return { network, read, write, env };
}

/** A path as people write it in the settings: from the project's root, or from `~`. */
export function usersPath({ root }: { root: string }, written: string): string {
  return resolve(root, written.replace(/^(~|\$HOME|\$\{HOME\})(?=\/|$)/, homedir));
}
