// The part of a prompt that tells an editing agent where it works, and which commands it may run.

import type { Track } from "../store/track.ts";
import { fenced, paragraphs } from "../system/text.ts";
import { sandboxOf } from "../workspace/sandbox/choice.ts";
import { allowedCommands, READING_COMMANDS } from "./allowed-commands.ts";

const IN_PRIVATE_CHECKOUT =
  "You work in the current folder, which is a private checkout of the project with copies of its dependencies. Stay inside it: an edit anywhere else does not count as your work. It has no git remote. The loop runs the checks in a second, clean checkout, which has only the files that git does not ignore, and the dependencies that the project declares.";

const IN_SANDBOX =
  "You are in a sandbox. You can write only to this checkout and to $TMPDIR, and the user's keys are hidden. If the task needs more, say what and say BLOCKED, so that the user can allow it.";

const IN_PLACE =
  "You work in the current folder, which is the project's own folder. Uncommitted and untracked files that you did not make are the user's: do not stash, reset, clean or delete them, and stay on this branch.";

export function describeWorkplace(track: Track): string {
  return paragraphs(
    isIsolated(track) ? IN_PRIVATE_CHECKOUT : IN_PLACE,
    sandboxOf(track) && IN_SANDBOX,
    describeCommands(track),
    "Whatever you leave running is ended when you finish.",
  );
}

/** A dry run has no checkout yet, and goes by the settings. */
function isIsolated({ paths, settings }: Track): boolean {
  if (paths.checkoutRecord || settings.workflow === "refine") return paths.isIsolated;
  return !!(settings.isolate ?? settings.sandbox) || settings.worktree || settings.parallel > 1;
}

function describeCommands(track: Track): string {
  if (track.settings.permissions === "full") return "You may run any command.";
  const listed = allowedCommands(track).filter((command) => !READING_COMMANDS.includes(command));
  const reading = READING_COMMANDS.map((command) => `\`${command.replace(" *", "")}\``).join(", ");
  return paragraphs(
    listed.length > 0
      ? `You may run ${reading}, and these commands, where * stands for any text:\n${fenced(listed.join("\n"))}`
      : `You may run ${reading}.`,
    "Any other command may be denied, and the network may be closed to you. Do not work around that. If you cannot finish without a command, name it in your reply and say BLOCKED, so that the user can allow it.",
  );
}
