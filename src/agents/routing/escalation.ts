// The `escalate` setting: a stronger Player for a task that keeps being refused.

import type { Routing } from "../../store/track.ts";
import { agentNamed } from "../agent.ts";
import { type Candidate, requireCandidates } from "./candidates.ts";

/** The stronger Player's agent and model. Undefined without the setting. */
export function strongerPlayer(track: Routing): Candidate | undefined {
  const { settings } = track;
  if (!settings.escalate) return undefined;
  const [usual] = requireCandidates(track, "player");
  const { model, agent = usual.agent.name } = settings.escalate;
  agentNamed(track, agent, track.placeOf("escalate", "agent")); // throws if the name is unknown

  // The setting outranks --agent and --model, which choose the usual Player.
  const roles = { ...settings.roles, player: { agent, model } };
  const [stronger] = requireCandidates(
    { ...track, flags: {}, settings: { ...settings, roles } },
    "player",
  );
  return { ...stronger, why: "set by `escalate`" };
}
