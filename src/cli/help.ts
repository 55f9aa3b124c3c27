// Three levels of help: `--help` prints a one-screen overview, `help` lists every command with its
// summary, and `help COMMAND` lists that command's flags.

import { type Command, Help } from "commander";
import { indented, table } from "./output/print.ts";
import { unknownCommand } from "./usage.ts";

/** The commands that a newcomer needs, in the order in which they are first used. */
const FIRST_COMMANDS = [
  ["trackloop init --from PRD.md", "set this repository up for a task list"],
  ["./loop doctor", "find problems that would stop a run"],
  ["./loop --dry-run", "print the next prompt, and call no agent"],
  ["./loop --budget-usd 5", "work until done, or until about $5 is spent"],
  ["./loop report", "show what needs you, and what landed"],
  ['./loop resume "Use the v2 API"', "give a stuck run a hint, and continue"],
];

export function addHelp(program: Command): void {
  let isOverview = true;
  program
    .helpCommand(false)
    .helpOption("-h, --help", "print help")
    .configureHelp({
      showGlobalOptions: true,
      subcommandTerm: (command) =>
        `${command.name()} ${command.usage().replace(/\[(options|command)\] ?/g, "")}`.trim(),
      formatHelp: (command, help) =>
        command === program && isOverview
          ? overview(program, help)
          : Help.prototype.formatHelp.call(help, command, help),
    });
  program
    .command("help [command...]", { hidden: true })
    .description("list every command, or the flags of one command")
    .action((words: string[]) => {
      isOverview = false;
      words.reduce(subcommand, program).outputHelp();
    });
}

function overview(program: Command, help: Help): string {
  const commands = help.visibleCommands(program);
  const groups = help.groupItems(commands, commands, (command) => command.helpGroup());
  const rows = [...groups].map(([heading, members]) => [
    heading,
    members.map((command) => command.name()).join(", "),
  ]);
  return `${program.description()}

Start here:
${indented(table(FIRST_COMMANDS))}

Usage: ./loop [command] [options]        The default command is \`run\`.
${indented(table(rows))}

\`./loop help\` describes every command, and \`./loop help COMMAND\` lists its
flags. Every command takes -C DIR, --track ID and --json.
`;
}

function subcommand(parent: Command, word: string): Command {
  const found = parent.commands.find((command) => command.name() === word);
  if (!found) throw unknownCommand(parent, word);
  return found;
}
