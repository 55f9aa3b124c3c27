import { type Command, Option } from "commander";
import { atLeastOne, collect, duration, someText } from "../flags.ts";
import { add } from "./add.ts";

const QUEUE = "a redis:// URL; by default, $TRACKLOOP_QUEUE";

export function addFleet(program: Command): void {
  program.commandsGroup("Several machines:");

  add(
    program,
    "submit",
    "queue a track for the workers",
    async () => (await import("../commands/submit.ts")).submit,
  )
    .option("--queue <url>", QUEUE, someText)
    .option("--all", "submit every active track")
    .option("--wait", "show progress, and exit with the track's exit code")
    .option("--resume [text]", "first reopen a stuck or blocked track, with an answer")
    .addOption(
      new Option("--stop", "withdraw the track after its current iteration").conflicts([
        "wait",
        "resume",
      ]),
    );
  add(
    program,
    "worker",
    "run submitted tracks",
    async () => (await import("../commands/worker.ts")).worker,
  )
    .option("--queue <url>", QUEUE, someText)
    .option("--repo <url>", "a repository to serve; may be repeated", collect)
    .option("--concurrency <n>", "iterations at once, for each repository", atLeastOne)
    .option("--lease <time>", "how long a silent worker keeps its job (default: 30s)", duration);
  add(
    program,
    "collect <folder>",
    "check out a submitted track, with all its state",
    async () => (await import("../commands/collect.ts")).collectTrack,
  );
}
