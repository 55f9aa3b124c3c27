// Decides what an ACP agent may do when it asks.

import { relative, resolve } from "node:path";
import type {
  PermissionOption,
  RequestPermissionResponse,
  ToolCallUpdate,
} from "@agentclientprotocol/sdk";
import { foldersUpFrom, followLinks, isInside, lstatIfPresent } from "../../system/files.ts";
import { fitsPattern, shellLine, simpleCommands } from "../../system/shell.ts";
import { withSubcommands } from "../adapter.ts";
import type { AcpRequest } from "./lines.ts";

type Rules = Pick<AcpRequest, "access" | "maySearch" | "commands" | "cwd" | "top">;

const PATH_FIELDS = ["path", "file_path", "filePath", "filepath", "source", "destination"];
const HARMLESS_REDIRECTION = / ?(\d?>&\d|[\d&]?> ?\/dev\/null)(?=\s|$|[;&|])/g;
const SUBSTITUTION_OR_REDIRECTION = /`|\$\(|[<>]/;

export function isAllowed(call: ToolCallUpdate, rules: Rules): boolean {
  const { access, maySearch } = rules;
  const { kind } = call;
  if (access === "full" || kind === "read" || kind === "search" || kind === "think") return true;
  if (access === "read-only") return kind === "fetch" && maySearch === true;
  if (kind === "execute") return mayRun(commandOf(call), rules);
  const isEdit = kind === "edit" || kind === "delete" || kind === "move";
  return isEdit && pathsOf(call).every((path) => isInCheckout(path, rules));
}

/** Picks one of the offered options. A lasting one would change the user's settings, so it is last. */
export function answerWith(
  options: PermissionOption[],
  allowed: boolean,
): RequestPermissionResponse {
  const kinds = [
    ...(allowed ? ["allow_once", "allow_always"] : []),
    "reject_once",
    "reject_always",
  ];
  const [option] = kinds.flatMap((wanted) => options.filter(({ kind }) => kind === wanted));
  return {
    outcome: option ? { outcome: "selected", optionId: option.optionId } : { outcome: "cancelled" },
  };
}

/** The protocol has no field for a command. Agents put it in their own input, or in the title. */
export function commandOf({ rawInput, title }: ToolCallUpdate): string {
  const { command, cmd } = { ...(rawInput as Record<string, unknown>) };
  const given = command ?? cmd ?? title?.replace(/^`(.*)`$/s, "$1");
  if (!Array.isArray(given)) return String(given ?? "");
  const [, flag, script] = given;
  return given.length === 3 && /^-l?c$/.test(flag) ? String(script) : shellLine(given.map(String));
}

export function pathsOf({ locations, content, rawInput }: ToolCallUpdate): string[] {
  const input = { ...(rawInput as Record<string, unknown>) };
  return [
    ...(locations ?? []).map(({ path }) => path),
    ...(content ?? []).map((part) => part.type === "diff" && part.path),
    ...PATH_FIELDS.map((field) => input[field]),
  ].filter((path) => typeof path === "string");
}

function isInCheckout(path: string, { cwd, top }: Rules): boolean {
  // A new file may lie below a link that leads out of the checkout.
  const named = resolve(cwd, path);
  const existing = foldersUpFrom(named).find(lstatIfPresent) ?? "/";
  const file = resolve(followLinks(existing), relative(existing, named));
  return isInside(top, file) && !isInside(resolve(top, ".git"), file);
}

/** Each part of a compound line must be allowed, as with the CLIs' own rules. */
function mayRun(line: string, rules: Rules): boolean {
  if (rules.commands.includes(line.trim())) return true;
  const plain = line.replace(HARMLESS_REDIRECTION, "");
  const parts = simpleCommands(plain);
  const patterns = withSubcommands(rules.commands);
  return (
    parts.length > 0 &&
    !SUBSTITUTION_OR_REDIRECTION.test(plain.replace(/'[^']*'|("[^"]*")/g, "$1")) &&
    parts.every(
      ({ text, words: [program, folder = "/"] }) =>
        patterns.some((pattern) => fitsPattern(text, pattern)) ||
        (program === "cd" && !/^[~-]|\$/.test(folder) && isInCheckout(folder, rules)),
    )
  );
}
