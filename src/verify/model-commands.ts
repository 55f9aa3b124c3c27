// Which of the commands that a model wrote may be run.

import { type Check, plainCheck, type Settings, visible } from "../store/settings/resolve.ts";
import { fitsPattern, simpleCommands } from "../system/shell.ts";
import { fenced, paragraphs } from "../system/text.ts";
import { commandsForPrompt } from "./checks.ts";

type CommandSettings = Pick<Settings, "checks" | "allow_commands" | "permissions">;

/** Operators, substitutions and redirections. Inside quotes too, which keeps the rule simple. */
const SHELL_SYNTAX = /[;&|<>`$()\\\p{Cc}]/u;

/** Returns the command as a check, or undefined if the settings do not allow it. */
export function permittedCheck(
  command: string | undefined,
  settings: CommandSettings,
): Check | undefined {
  if (!command) return undefined;
  const own = visible(settings.checks).find(({ run }) => run.trim() === command.trim());
  if (own) return own;

  const isAllowed =
    !SHELL_SYNTAX.test(command) &&
    settings.allow_commands.some((pattern) => fitsPattern(command.trim(), pattern));
  return isAllowed || settings.permissions === "full" ? plainCheck(command) : undefined;
}

/** Tells a model which commands it may ask for. */
export function permittedInWords({ checks, allow_commands, permissions }: CommandSettings): string {
  if (permissions === "full") return "Any command may be run.";
  return paragraphs(
    `These commands may be run, exactly as written:\n${commandsForPrompt(visible(checks))}`,
    allow_commands.length > 0 &&
      `So may one with no shell operators that fits one of these, where * is any text:\n${fenced(allow_commands.join("\n"))}`,
  );
}

const NEEDS_APPROVAL = [
  /^git (\S+ )*push\b/,
  /^(npm|pnpm|yarn|bun|cargo|poetry|uv) publish\b/,
  /^((npm|pnpm|yarn|bun) (run )?|make |fly |flyctl |vercel |netlify |wrangler |firebase )(deploy|release)(?![\w:-])/,
  /^(docker|gem) push\b|^twine upload\b/,
  /^(kubectl|terraform|helm) (apply|delete|destroy|install|upgrade|uninstall)\b/,
  /^rm (-\S+ )*-\w*r\w* (-\S+ )*(\/(?!tmp\/)|~|\.\.)|^dropdb\b/,
];

/** Whether the command pushes, deploys or deletes permanently. Only common tools are recognised. */
export function needsApproval(command: string): boolean {
  return simpleCommands(command)
    .map(({ words }) => words.join(" ").replace(/^((sudo|npx|\w+=\S*) )+/, ""))
    .some(
      (line) => !line.includes("--dry-run") && NEEDS_APPROVAL.some((pattern) => pattern.test(line)),
    );
}
