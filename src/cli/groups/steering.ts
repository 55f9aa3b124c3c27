import type { Command } from "commander";
import { someText } from "../flags.ts";
import { add } from "./add.ts";

export function addSteering(program: Command): void {
  program.commandsGroup("Steer:");

  add(
    program,
    "note <text...>",
    "add a note to the next iteration's prompt",
    async () => (await import("../commands/note.ts")).note,
  );
  add(
    program,
    "add <title>",
    "add a task to the backlog",
    async () => (await import("../commands/steer-tasks.ts")).addTask,
  ).option(
    "--criterion <text>",
    "what must hold once it is done; may be repeated",
    (text: string, earlier: string[] = []) => [...earlier, someText(text)],
  );
  add(
    program,
    "skip <id>",
    "set a task and its dependants aside",
    async () => (await import("../commands/steer-tasks.ts")).skipTask,
  )
    .option("-m, --message <text>", "the reason", someText)
    .option("--undo", "open a skipped task again");
  add(
    program,
    "drop <id>",
    "take a landed task back, with a new commit",
    async () => (await import("../commands/steer-tasks.ts")).dropTask,
  );
  add(
    program,
    "redo <id> [advice]",
    "drop a task, and open it again",
    async () => (await import("../commands/steer-tasks.ts")).redoTask,
  );
  add(
    program,
    "pending",
    "list the questions that need your answer",
    async () => (await import("../commands/pending.ts")).pending,
  );
  add(
    program,
    "approve [id]",
    "answer yes to a pending question",
    async () => (await import("../commands/answer.ts")).approve,
  ).option("-m, --message <text>", "a message for the agent");
  add(
    program,
    "reject [id]",
    "answer no to a pending question",
    async () => (await import("../commands/answer.ts")).reject,
  ).option("-m, --message <text>", "tell the agent why");

  program.commandsGroup("Drafts:");
  add(
    program,
    "snapshot",
    "commit the track, with its drafts and history",
    async () => (await import("../commands/snapshot.ts")).snapshot,
  ).option("-m, --message <text>", "the commit's message", someText);
  add(
    program,
    "apply <file>",
    "write a refine track's latest draft to a file",
    async () => (await import("../commands/apply.ts")).apply,
  );
  add(
    program,
    "rewind <n>",
    "return a refine track to the end of iteration n",
    async () => (await import("../commands/rewind.ts")).rewind,
  );
}
