// `--help` is one screen, `help` is every command with its summary, and `help COMMAND` its flags.

import { type Command, Help } from "commander";
import { indented, table } from "./output/print.ts";
import { unknownCommand } from "./usage.ts";

const EXAMPLES = [
  ["trackloop init --from PRD.md", "set a repository up for a task list"],
  ["./loop --dry-run", "read the next prompt; call no agent"],
  ["./loop --budget-usd 5", "run until it is done, or $5 is spent"],
  ['./loop build "Add CSV export"', "plan, make, review and commit one change"],
  ['./loop new fix --goal "Fix login"', "create a track for one goal"],
  ['./loop resume "Use the v2 API"', "give a stuck track a hint, and go on"],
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
    .description("list every command, or one command's flags")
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

Usage: ./loop [command] [options]        With no command, it is \`./loop run\`.

${indented(table(rows))}

Examples:
${indented(table(EXAMPLES))}

\`./loop help\` says what each command does, and \`./loop help run\` gives one's
flags. All take -C DIR, --track ID and --json.
`;
}

function subcommand(parent: Command, word: string): Command {
  const found = parent.commands.find((command) => command.name() === word);
  if (!found) throw unknownCommand(parent, word);
  return found;
}
