// Turns a mistyped command line into an error that says what to type.
import type { Command, CommanderError } from "commander";
import { InputError } from "../system/errors.ts";
import { nearestName } from "../system/nearest.ts";
import { mistakeIn } from "./flags.ts";

/** Makes usage mistakes throw an `InputError`. Call this after all commands are declared. */
export function explainMistakes(command: Command): void {
  command.exitOverride((error) => {
    throw error.exitCode === 0 ? error : usageError(command, error);
  });
  for (const each of command.commands) explainMistakes(each);
}

/** For a default command, which gets a misspelt command name as an argument: reports it as unknown. */
export function refusingWords(command: Command, parent = command): Command {
  return command.allowExcessArguments().hook("preAction", (_hooked, running) => {
    const [word] = running.args;
    if (running === command && word !== undefined) throw unknownCommand(parent, word);
  });
}

export function unknownCommand(parent: Command, word: string): InputError {
  const names = parent.commands.map((command) => command.name());
  const isSentence = !parent.parent && word.includes(" ");
  const guess = isSentence
    ? 'To work toward a goal, type `./loop build "GOAL"`. '
    : names.length > 0 && `Did you mean "${nearestName(word, names)}"? `;
  return new InputError(
    `unknown command "${word}"`,
    `${guess || ""}\`${helpFor(parent)}\` lists the commands.`,
  );
}

function usageError(command: Command, error: CommanderError): InputError {
  const { code } = error;
  if (code === "commander.help") {
    return new InputError("a subcommand is missing", "Add one of those above.");
  }
  const remedy = [
    code === "commander.excessArguments" && "Put quotes around text that has spaces.",
    command.parent && `Usage: ${command.createHelp().commandUsage(command)}`,
    `\`${helpFor(command)}\` says more.`,
  ];
  return new InputError(mistakeIn(error), remedy.filter(Boolean).join("\n"));
}

function helpFor(command: Command): string {
  return command.parent ? `${helpFor(command.parent)} ${command.name()}` : "./loop help";
}
