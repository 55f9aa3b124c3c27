// Trajectories as chat examples for fine-tuning.

import { readTrajectory } from "../../store/iteration-snapshots.ts";
import type { TrackPaths } from "../../store/paths.ts";
import { readMeta } from "../../store/track.ts";
import type { Trajectory } from "../../store/trajectory.ts";
import { errorMessage, InputError } from "../../system/errors.ts";
import { fenced, paragraphs } from "../../system/text.ts";
import type { ExportFormat } from "./formats.ts";

interface Message {
  role: "user" | "assistant";
  content: string;
}

export type Example = { metadata: object } & (
  | { messages: Message[] }
  | { prompt: Message[]; chosen: Message[]; rejected: Message[] }
);

/** Accepted work, with what was refused on the way to it. */
interface Success {
  track: string;
  accepted: Trajectory;
  refused: Trajectory[];
}

type Warn = (message: string) => void;

const FORMATS: Record<ExportFormat, (success: Success) => Example[]> = {
  sft: ({ track, accepted }) => [
    {
      messages: [promptOf(accepted), replyOf(accepted)],
      metadata: metadataOf(track, accepted),
    },
  ],
  preference: ({ track, accepted, refused }) =>
    distinctRefusals(accepted, refused).map((rejected) => ({
      prompt: [promptOf(accepted)],
      chosen: [replyOf(accepted)],
      rejected: [replyOf(rejected)],
      metadata: { ...metadataOf(track, accepted), rejected: factsOf(rejected) },
    })),
};

export function* examplesOf(
  tracks: TrackPaths[],
  format: ExportFormat,
  warn: Warn,
): Generator<Example> {
  for (const paths of tracks) {
    const refusals = new Map<string | undefined, Trajectory[]>();
    for (const trajectory of trajectoriesOf(paths, warn)) {
      const { task, judgement } = trajectory;
      const refused = refusals.get(task) ?? [];
      if ("acceptedBy" in judgement) {
        refusals.delete(task);
        yield* FORMATS[format]({ track: paths.id, accepted: trajectory, refused });
      } else refusals.set(task, [...refused, trajectory]);
    }
  }
}

/** Stops at the track's iteration count, since any later files belong to rewound iterations. */
function* trajectoriesOf(paths: TrackPaths, warn: Warn): Generator<Trajectory> {
  const readOrWarn = <T>(what: string, read: () => T): T | undefined => {
    try {
      return read();
    } catch (error) {
      if (!(error instanceof InputError || error instanceof SyntaxError)) throw error;
      warn(`${what} is left out: ${errorMessage(error)}`);
      return undefined;
    }
  };
  const count = readOrWarn(`Track ${paths.id}`, () => readMeta(paths).value.iteration) ?? 0;
  for (let iteration = 1; iteration <= count; iteration++) {
    const what = `Iteration ${iteration} of ${paths.id}`;
    const trajectory = readOrWarn(what, () => readTrajectory(paths, iteration));
    if (trajectory) yield trajectory;
  }
}

/** Drops repeated refusals of the same work, and any whose work equals the accepted work. */
function distinctRefusals(accepted: Trajectory, refused: Trajectory[]): Trajectory[] {
  const byWork = new Map(refused.map((each) => [workOf(each), each]));
  byWork.delete(workOf(accepted));
  return [...byWork.values()];
}

function workOf({ draft, diff }: Trajectory): string {
  return paragraphs(draft && fenced(draft, "markdown"), diff && fenced(diff, "diff"));
}

function promptOf({ prompt }: Trajectory): Message {
  return { role: "user", content: prompt };
}

/** The message comes last, since its last line is the status. */
function replyOf(trajectory: Trajectory): Message {
  return { role: "assistant", content: paragraphs(workOf(trajectory), trajectory.message.trim()) };
}

function metadataOf(track: string, accepted: Trajectory): object {
  const { workflow, taskType, task, role } = accepted;
  return { track, workflow, task_type: taskType, task, role, ...factsOf(accepted) };
}

function factsOf({ attempt, iteration, agent, model, checks, judgement }: Trajectory): object {
  const verdict =
    "acceptedBy" in judgement ? { verifier: judgement.acceptedBy } : judgement.refusedFor;
  return { task_id: attempt, iteration, agent, model, checks, ...verdict };
}
