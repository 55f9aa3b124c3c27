import { type Command, Option } from "commander";
import {
  atLeastOne,
  collect,
  duration,
  type RunOptions,
  someText,
  withBackgroundJobFlags,
  withChecks,
  withRunFlags,
} from "../flags.ts";
import { refusingWords } from "../usage.ts";
import { add } from "./add.ts";

export function addRunning(program: Command): void {
  program.commandsGroup("Run:");

  const run = add(program, "run", "iterate until the track stops (the default)", loadRun);
  withRunFlags(refusingWords(run, program)).option("--all", "run every active track");

  const step = add(
    program,
    "step",
    "do exactly one iteration (the same as ./runner)",
    async () => (await import("../commands/run.ts")).step,
  );
  withRunFlags(step);

  const resume = add(
    program,
    "resume [text]",
    "reopen a stuck or blocked track, and run",
    async () => (await import("../commands/resume.ts")).resume,
  );
  withRunFlags(resume).option("--task <id>", "answer and reopen only this task", someText);

  const build = add(
    program,
    "build [goal]",
    "plan, write, review and commit one change",
    async () => (await import("../commands/build.ts")).buildGoal,
  ).option("--from <file>", "read the goal from this file", someText);
  withRunFlags(withChecks(build));

  const optimize = add(
    program,
    "optimize",
    "improve a measured number, round by round",
    async () => (await import("../commands/optimize.ts")).optimizeMetric,
  )
    .option("--metric <command>", "a command whose output ends with the number", someText)
    .addOption(
      new Option("--goal <way>", "whether lower or higher is better").choices(["min", "max"]),
    )
    .option("--rounds <n>", "how many changes to try", atLeastOne);
  withRunFlags(withChecks(optimize));

  const pr = add(
    program,
    "pr",
    "push the track's commits, and open a pull request",
    async () => (await import("../commands/pr.ts")).pr,
  )
    .option("--draft", "open it as a draft")
    .option("--follow", "wait for CI, and work on failures, comments and conflicts")
    .option("--wait <time>", "the longest wait for one commit's CI; by default 30m", duration)
    .option("--rounds <n>", "the most rounds of such work; by default 5", atLeastOne);
  withBackgroundJobFlags(pr);

  add(
    program,
    "stop",
    "stop the running loop after this iteration",
    async () => (await import("../commands/stop.ts")).stop,
  ).option("--now", "stop at once, and interrupt the agent");
  add(
    program,
    "check",
    "run the checks, with no agent",
    async () => (await import("../commands/check.ts")).check,
  ).option("--junit <file>", "write the results as JUnit XML", someText);

  const verify = add(
    program,
    "verify",
    "judge any change in any repository, with no agent",
    async () => (await import("../commands/verify.ts")).verify,
  ).option("--base <ref>", "where the change began; by default, the default branch", someText);
  withChecks(verify)
    .option("--allow <kind[:path]>", "excuse a finding; may be repeated", collect)
    .option("--markdown", "print Markdown, for a pull request or a CI summary")
    .option("--mutate", "also put faults into the changed lines, and see if the checks notice")
    .option("--mutate-time <time>", "the time for --mutate; by default 2m", duration)
    .addOption(new Option("--hook <agent>", "answer as this agent's Stop hook").choices(["claude"]))
    .option("--review", "also ask a Coach");
  withBackgroundJobFlags(verify);
}

/** Picks the handler for `run`. A dry run of a single track has a handler of its own. */
async function loadRun({
  dryRun,
  all,
}: RunOptions): Promise<(options: RunOptions) => Promise<number>> {
  if (dryRun && !all) return (await import("../commands/dry-run.ts")).showDryRun;
  return (await import("../commands/run.ts")).run;
}
