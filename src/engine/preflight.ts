import type { Agent } from "../agents/agent.ts";
import { type Candidate, isFoundOnPath, requireCandidates } from "../agents/routing/candidates.ts";
import { strongerPlayer } from "../agents/routing/escalation.ts";
import { routeOf } from "../agents/routing/route.ts";
import { unenforceable } from "../attempt/budget.ts";
import type { Emit } from "../attempt/events.ts";
import { checkOverrides } from "../store/templates.ts";
import type { Track } from "../store/track.ts";
import { InputError } from "../system/errors.ts";
import { counted } from "../system/text.ts";
import { workflowOf } from "../workflows/index.ts";
import { refuseMisplacedHiddenChecks, refuseUnconfinable } from "./confinement.ts";
import { reasonToStop } from "./reason-to-stop.ts";

/** Throws if the track's files or agents would stop a run. Returns the agents that it may call. */
export function checkReadyToRun(track: Track): Agent[] {
  const workflow = workflowOf(track);
  workflow.open(track);
  const candidates = workflow.roles(track).flatMap((role) => requireCandidates(track, role));
  const agents = [...candidates, escalationOf(track)].flatMap((each) => each?.agent ?? []);
  refuseUnconfinable(track, agents);
  refuseMisplacedHiddenChecks(track);
  return [...new Map(agents.map((agent) => [agent.name, agent])).values()];
}

/** The stronger Player, if this track has one. */
export function escalationOf(track: Track): Candidate | undefined {
  return track.settings.workflow === "tasks" ? strongerPlayer(track) : undefined;
}

/** What is likely to go wrong with these agents under the track's settings. */
export function warningsAbout(agents: Agent[], { settings }: Track): string[] {
  const { permissions, escalate, max_attempts } = settings;
  const isOutOfReach = settings.workflow === "tasks" && escalate && escalate.after >= max_attempts;
  return [
    ...agents.flatMap(({ adapter }) => (permissions === "edit" && adapter.howToAllow) || []),
    ...(isOutOfReach
      ? [
          `\`escalate\` never applies, because a task is parked after ${counted(max_attempts, "refusal")}. Lower \`after\`, or raise \`max_attempts\`.`,
        ]
      : []),
  ];
}

/** Reports faults in the settings before anything is written, and announces the run. */
export function preflight(track: Track, emit: Emit): void {
  const { id, settings, project } = track;
  for (const message of [...track.warnings, ...checkOverrides(project)]) {
    emit({ type: "warning", message });
  }
  const flag = (["worktree", "isolate"] as const).find((name) => track.flags[name]);
  if (flag && !workflowOf(track).commits) {
    throw new InputError(
      `--${flag} needs a workflow that commits, and track "${id}" is ${settings.workflow}`,
      "Leave the flag out.",
    );
  }
  if (reasonToStop(track)) return;

  const agents = checkReadyToRun(track);
  for (const message of workflowOf(track).open(track).recalled?.warnings ?? []) {
    emit({ type: "warning", message });
  }
  const [role = "refiner"] = workflowOf(track).roles(track);
  const { agent, model } = routeOf(track, role).chosen ?? requireCandidates(track, role)[0];
  const found = isFoundOnPath(track, role);
  emit({
    type: "run.start",
    track: id,
    workflow: settings.workflow,
    agent: agent.name,
    model,
    found,
  });
  if (settings.sandbox && !workflowOf(track).commits) {
    emit({
      type: "notice",
      message: `No sandbox, because a ${settings.workflow} track works in your folder.`,
    });
  }
  for (const each of agents) {
    if (each.adapter.notice) emit({ type: "notice", message: each.adapter.notice });
    for (const message of unenforceable(settings.budget, each)) emit({ type: "warning", message });
  }
  for (const message of warningsAbout(agents, track)) emit({ type: "warning", message });
}
