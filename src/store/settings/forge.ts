import * as z from "zod/mini";
import { described, text, webAddress } from "./fields.ts";

export const forgeSettings = z.object({
  type: described(z.enum(["github", "gitea"]), "`gitea` also serves Forgejo."),
  url: described(webAddress, "The forge's address in a browser."),
  repo: described(
    z.string().check(z.regex(/^[\w.-]+\/[\w.-]+$/, "an owner and a name, such as acme/shop")),
    "The repository, as owner/name.",
  ),
  base: described(text, "The branch that pull requests are for."),
});
export type ForgeSettings = z.infer<typeof forgeSettings>;

export const TOKENS = { github: ["GITHUB_TOKEN", "GH_TOKEN"], gitea: ["GITEA_TOKEN"] };
export const TOKEN_VARIABLES = Object.values(TOKENS).flat();

/** A backlog that is on the forge: the issues with a label, one issue, or what a pull request needs. */
export type ForgeBacklog = { label: string } | { issue: number } | { pull: number };

/** Undefined for the name of a file. */
export function forgeBacklogIn(backlog: string): ForgeBacklog | undefined {
  const [, label, issue, pull] = /^(?:issues:(.+)|issue:#?(\d+)|pull:(\d+))$/.exec(backlog) ?? [];
  if (label) return { label: label.trim() };
  return issue ? { issue: Number(issue) } : pull ? { pull: Number(pull) } : undefined;
}
