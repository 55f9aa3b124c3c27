import type { Command } from "commander";
import { BUILT_IN_AGENTS } from "../../agents/agent.ts";
import { EXIT } from "../../engine/stops.ts";
import { InputError } from "../../system/errors.ts";
import { suggestName } from "../../system/nearest.ts";
import { printDocument } from "../output/print.ts";

/** The commands and flags to complete. They are read from the program, so they stay up to date. */
interface Vocabulary {
  commands: { name: string; words: string[] }[];
  /** The words to offer before a command has been typed. */
  opening: string[];
}

const SCRIPTS: Record<string, (vocabulary: Vocabulary) => string> = { bash, zsh, fish };
const PROGRAMS = ["trackloop", "loop", "./loop"];
const AGENTS = BUILT_IN_AGENTS.join(" ");

export function shellCompletion(
  program: Command,
): (options: unknown, shell: string) => Promise<number> {
  return async (_options, shell) => {
    const script = Object.hasOwn(SCRIPTS, shell) ? SCRIPTS[shell] : undefined;
    if (!script) {
      throw new InputError(
        `there is no completion for "${shell}"`,
        suggestName(shell, Object.keys(SCRIPTS)),
      );
    }
    printDocument(script(vocabularyOf(program)));
    return EXIT.ok;
  };
}

function vocabularyOf(program: Command): Vocabulary {
  const wordsOf = (command: Command): string[] => [
    ...command.commands.map((sub) => sub.name()),
    ...command.options.flatMap(({ long }) => long ?? []),
  ];
  const common = ["--help", "--json", "--track"];
  const commands = program.commands.map((command) => ({
    name: command.name(),
    words: [...wordsOf(command), ...common],
  }));
  const run = commands.find(({ name }) => name === "run")?.words ?? [];
  return { commands, opening: [...new Set([...wordsOf(program), ...run])] };
}

function bash({ commands, opening }: Vocabulary): string {
  const cases = commands.map(
    ({ name, words }) => `      ${name}) words="${words.join(" ")}"; break ;;`,
  );
  return `_trackloop() {
  local current=\${COMP_WORDS[COMP_CWORD]} words="${opening.join(" ")}" word folder
  COMPREPLY=()
  for word in "\${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    case $word in
${cases.join("\n")}
    esac
  done
  case \${COMP_WORDS[COMP_CWORD-1]} in
    --agent) words="${AGENTS}" ;;
    shell-completion) words="${Object.keys(SCRIPTS).join(" ")}" ;;
    -C | --directory | --junit | --from) return ;;
    --track | use)
      for folder in tracks/"$current"*/; do
        [[ -d $folder ]] && folder=\${folder#tracks/} && COMPREPLY+=("$(printf %q "\${folder%/}")")
      done
      return ;;
  esac
  COMPREPLY=($(compgen -W "$words" -- "$current"))
}
complete -o default -F _trackloop ${PROGRAMS.join(" ")}
`;
}

function zsh({ commands, opening }: Vocabulary): string {
  const cases = commands.map(
    ({ name, words }) => `      ${name}) choices=(${words.join(" ")}); break ;;`,
  );
  return `#compdef trackloop loop
_trackloop() {
  local word
  local -a choices=(${opening.join(" ")})
  for word in "\${(@)words[2,CURRENT-1]}"; do
    case $word in
${cases.join("\n")}
    esac
  done
  case \${words[CURRENT-1]} in
    --agent) choices=(${AGENTS}) ;;
    shell-completion) choices=(${Object.keys(SCRIPTS).join(" ")}) ;;
    -C | --directory | --junit | --from) _files; return ;;
    --track | use) choices=(tracks/*(N/:t)) ;;
  esac
  compadd -a choices
}
compdef _trackloop trackloop loop
`;
}

function fish({ commands, opening }: Vocabulary): string {
  const complete = (condition: string, choices: string): string =>
    `  complete -c $program -f -n '${condition}' -a '${choices}'`;
  const tracks = "(for folder in tracks/*/; basename $folder; end)";
  const lines = [
    complete("__fish_use_subcommand", opening.join(" ")),
    ...commands.map(({ name, words }) =>
      complete(`__fish_seen_subcommand_from ${name}`, words.join(" ")),
    ),
    complete("__fish_seen_subcommand_from use", tracks),
    complete("__fish_seen_subcommand_from shell-completion", Object.keys(SCRIPTS).join(" ")),
    `  complete -c $program -l track -x -a '${tracks}'`,
    `  complete -c $program -l agent -x -a '${AGENTS}'`,
  ];
  return `for program in trackloop loop\n${lines.join("\n")}\nend\n`;
}
