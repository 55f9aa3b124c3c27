// Pushes a track's commits, and opens or updates its pull requests. Each step first looks at what the
// forge has, so it is safe to repeat after a crash. The caller holds the track's lock.

import type { Run } from "../../attempt/run.ts";
import { needsPerson } from "../../attempt/stop.ts";
import { connectToForge } from "../../forge/connect.ts";
import type { Forge, Pull } from "../../forge/forge.ts";
import { type OurPull, ourPulls } from "../../forge/marks.ts";
import { branchOf } from "../../store/checkouts.ts";
import type { Track } from "../../store/track.ts";
import { InputError } from "../../system/errors.ts";
import { DAY_MS } from "../../system/time-units.ts";
import { repositoryOf } from "../../workflows/committing/repository.ts";
import { commitsIn, isAncestor, putOnTop } from "./commits.ts";
import { describePull } from "./describe.ts";
import { Origin } from "./origin.ts";
import { type PlannedPull, planPulls } from "./plan.ts";

export interface Publishing extends Pick<Run, "emit" | "signal"> {
  forge: Forge;
  origin: Origin;
}

export interface Published {
  pull: Pull;
  did: "opened" | "updated" | "unchanged";
}

export async function startPublishing(
  track: Track,
  run: Pick<Run, "emit" | "signal">,
): Promise<Publishing> {
  const { emit, signal } = run;
  const origin = new Origin(repositoryOf(track), signal);
  return { emit, signal, origin, forge: await connectToForge(track, run) };
}

/** Returns the track's open pull requests. It throws `RunStopped` if a person must act first. */
export async function publish(
  track: Track,
  tools: Publishing,
  isDraft = false,
): Promise<Published[]> {
  const { forge, origin, emit } = tools;
  const pulls = await ourPulls(forge, (Date.parse(track.meta.created_at ?? "") || 0) - DAY_MS);
  const open = pulls.filter(
    ({ state, branch, mark }) =>
      state === "open" && (mark?.track === track.id || branch === branchOf(track)),
  );
  const base = open[0]?.base ?? track.settings.forge?.base ?? (await origin.usualBase());
  const baseTip = await origin.fetch(base);

  const published: Published[] = [];
  for (const planned of await planPulls(track, baseTip, pulls)) {
    if (planned.branch === base) {
      const place = track.placeOf("forge", "base");
      throw new InputError(`${base} is the track's own branch`, "Name another base.", place);
    }
    const earlier = pulls.filter(({ branch }) => branch === planned.branch);
    const done = await publishOne(track, tools, { ...planned, base, baseTip, isDraft }, earlier);
    if (!done) continue;
    published.push(done);
    if (done.did !== "unchanged")
      emit({ type: "notice", message: `The pull request is ${done.did}: ${done.pull.url}` });
  }
  const others = open.filter(({ number }) => !published.some(({ pull }) => pull.number === number));
  return [...published, ...others.map((pull) => ({ pull, did: "unchanged" as const }))];
}

/** `earlier` are the pull requests from this branch: an open one first, then the latest. */
async function publishOne(
  track: Track,
  { forge, origin, signal }: Publishing,
  planned: PlannedPull & { base: string; baseTip: string; isDraft: boolean },
  earlier: OurPull[],
): Promise<Published | undefined> {
  const { branch, base, baseTip, without } = planned;
  const open = earlier.find(({ state }) => state === "open");
  const remote = await origin.tipOf(branch);
  // A branch that has been merged, perhaps by a squash, holds nothing that could be lost.
  const isSpent = earlier.some(({ state, head }) => state === "merged" && head === remote);
  const kept = isSpent ? undefined : remote;

  const there = kept ? await commitsIn(track, `${baseTip}..${kept}`) : [];
  const missing = planned.commits.filter(({ key }) => !there.some((each) => each.key === key));
  const parent = missing[0]?.parents[0];
  const start = kept ?? (parent && (await isAncestor(track, parent, baseTip)) ? parent : baseTip);
  const head = await putOnTop(track, start, missing, {
    branch: kept ? branch : base,
    signal,
    without,
  });
  const onBranch = await commitsIn(track, `${baseTip}..${head}`);
  if (!onBranch.some(({ attempt }) => attempt)) return undefined;

  const rejected = !open && earlier.find((pull) => pull.state === "closed" && pull.head === head);
  if (rejected) {
    if (planned.tasks || planned.commits.length === 0) return undefined;
    throw needsPerson(
      `${rejected.url} was closed without a merge, and nothing has landed since.`,
      `Reopen it, or delete the branch ${branch} there to start afresh.`,
    );
  }
  if (head !== remote) await origin.push(head, branch, isSpent ? remote : undefined);

  // Another clone's report has more than this one could say.
  if (open && head === remote && planned.commits.length === 0)
    return { pull: open, did: "unchanged" };
  const text = await describePull(track, planned, onBranch, open);
  if (!open) {
    const pull = await forge.openPull({ ...text, branch, base, isDraft: planned.isDraft });
    return { pull, did: "opened" };
  }
  const isReworded = text.title !== open.title || text.body !== open.body;
  if (isReworded) await forge.editPull(open.number, text);
  return { pull: { ...open, head }, did: isReworded || head !== remote ? "updated" : "unchanged" };
}
