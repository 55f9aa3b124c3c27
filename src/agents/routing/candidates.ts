// Lists the agents and models that may be called for a role, in order of preference.

import type { Role, Tier } from "../../store/settings/schema.ts";
import type { Routing } from "../../store/track.ts";
import { InputError } from "../../system/errors.ts";
import { type Agent, agentNamed, installedAgents, missingProgram, REAL_AGENTS } from "../agent.ts";
import { placementOf, shippedModel } from "./model-index.ts";

export interface Candidate {
  agent: Agent;
  /** Undefined for the agent's own default. */
  model: string | undefined;
  /** Why this candidate is listed, as `./loop models` shows it. */
  why: string;
}

/** Every candidate for the role, best first, whether or not it is installed. */
export function allCandidates(track: Routing, role: Role): Candidate[] {
  const { settings, flags } = track;
  const own = flags.agent ? undefined : settings.roles[role];
  const agent = own?.agent
    ? agentNamed(track, own.agent, track.placeOf("roles", role, "agent"))
    : trackAgent(track);

  // The track's `model` applies only to the track's agent, since another agent would not know it.
  const inherited = own?.agent && own.agent !== settings.agent ? undefined : settings.model;
  const pinned = flags.model ?? own?.model ?? inherited;
  if (pinned) {
    const by = flags.model ? "--model" : own?.model ? `roles.${role}` : "`model`";
    return agent ? [{ agent, model: pinned, why: `pinned by ${by}` }] : [];
  }

  // A `frontier` role may fall back to the `thinking` tier. Other roles have no fallback tier.
  const { tier } = placementOf(role);
  const tiers: Tier[] = tier === "frontier" ? [tier, "thinking"] : [tier];
  const pinnedAgent = flags.agent || own?.agent ? agent : undefined;
  const listed = tiers.map((each) =>
    configuredCandidates(track, role, each).filter(
      (candidate) => !pinnedAgent || candidate.agent.name === pinnedAgent.name,
    ),
  );
  const [preferred = [], degraded = []] = listed;
  if (preferred.length === 0 && agent) {
    preferred.push(...defaultCandidates(track, role, agent, degraded.length > 0 ? [tier] : tiers));
  }
  const candidates = [...preferred, ...degraded];
  return candidates.filter(
    (candidate, at) => candidates.findIndex((other) => keyOf(other) === keyOf(candidate)) === at,
  );
}

/** Returns the installed candidates, and throws if there are none. */
export function requireCandidates(track: Routing, role: Role): [Candidate, ...Candidate[]] {
  const all = allCandidates(track, role);
  const [first, ...rest] = all.filter(
    ({ agent }) => missingProgram(agent, track.project.root) === undefined,
  );
  if (first) return [first, ...rest];

  const agent = all[0]?.agent;
  if (!agent) {
    throw new InputError(
      `no agent is set, and none is installed (looked for ${REAL_AGENTS.join(", ")} on the PATH)`,
      "Install one, as with `npm install -g @anthropic-ai/claude-code`, or name your own program under `agents:` in tracks.yaml. On a refine track, `--agent demo` needs no account.",
    );
  }
  throw new InputError(
    `agent "${agent.name}" is not installed: ${missingProgram(agent, track.project.root)} was not found, or is not executable`,
    agent.adapter.install,
    track.placeOf("agents", agent.name),
  );
}

/** Names an agent and model, for outages and messages. */
export function keyOf({ agent, model }: Pick<Candidate, "agent" | "model">): string {
  return model ? `${agent.name} (${model})` : agent.name;
}

/** True if no setting names an agent, so that the first one found on the PATH is used. */
export function isFoundOnPath({ settings }: Routing, role: Role): boolean {
  return !settings.agent && !settings.roles[role]?.agent && !settings.models;
}

function trackAgent(track: Routing): Agent | undefined {
  const name = track.settings.agent ?? installedAgents(track.project.root)[0];
  return name === undefined ? undefined : agentNamed(track, name, track.placeOf("agent"));
}

function configuredCandidates(track: Routing, role: Role, tier: Tier): Candidate[] {
  const { segment, tier: ownTier } = placementOf(role);
  const { models } = track.settings;
  const key = models?.[segment]?.[tier] ? ["models", segment, tier] : ["models", tier];
  return (models?.[segment]?.[tier] ?? models?.[tier] ?? []).flatMap((entry, at) => {
    const agent = entry.agent
      ? agentNamed(track, entry.agent, track.placeOf(...key))
      : trackAgent(track);
    const why = `${tier === ownTier ? "" : "degraded: "}number ${at + 1} in ${key.join(".")}`;
    return agent ? { agent, model: entry.model, why } : [];
  });
}

function defaultCandidates(
  { settings }: Routing,
  role: Role,
  agent: Agent,
  tiers: Tier[],
): Candidate[] {
  if (role === "refiner" && !settings.models) {
    const why = "the refiner uses the agent's default unless `models` is set";
    return [{ agent, model: undefined, why }];
  }
  return tiers.map((tier, at) => {
    const model = shippedModel(agent.adapter.type, tier);
    return {
      agent,
      model,
      why: model
        ? `${at > 0 ? "degraded: " : ""}the shipped mapping for ${tier}`
        : "the agent has no mapping, so it runs its default",
    };
  });
}
