// `./loop doctor --live`: one tiny real call to each agent and model that a track would use.

import { join } from "node:path";
import { runnableIn } from "../agents/agent.ts";
import { callAgent } from "../agents/call.ts";
import { type Candidate, keyOf, requireCandidates } from "../agents/routing/candidates.ts";
import { formatEstimate } from "../agents/usage.ts";
import { describeDenials, invocationFor, policyForAgent } from "../attempt/call.ts";
import { failureOf } from "../attempt/call-failure.ts";
import { environmentFor } from "../attempt/environment.ts";
import { projectIn } from "../store/checkouts.ts";
import type { Project } from "../store/project.ts";
import type { Role } from "../store/settings/schema.ts";
import type { Track } from "../store/track.ts";
import { isFile, remove } from "../system/files.ts";
import { headOf } from "../system/git.ts";
import { makeTemporaryFolder } from "../system/process/temporary.ts";
import { oneLine } from "../system/text.ts";
import { MINUTE_MS } from "../system/time-units.ts";
import { JudgeCheckout } from "../verify/checkout/judge-checkout.ts";
import { workflowOf } from "../workflows/index.ts";
import type { Diagnosis } from "./doctor.ts";
import { escalationOf } from "./preflight.ts";

const EDITING_ROLES: Role[] = ["refiner", "player", "implementer", "optimizer", "simplifier"];
const TIMEOUT_MS = 2 * MINUTE_MS;
const TEST_FILE = "trackloop-doctor.txt";

const READING_PROMPT = "This only tests the connection. Use no tool, and reply with the word OK.\n";
const EDITING_PROMPT = `This only tests your permissions, in a folder that is thrown away. With your tool for writing files, create ${TEST_FILE} in the current folder, holding the word OK. Do nothing else, and then reply with the word OK.\n`;

interface Trial extends Candidate {
  role: Role;
}

export async function tryAgents(given: Track, signal: AbortSignal): Promise<Diagnosis[]> {
  const timeout = Math.min(given.settings.timeout, TIMEOUT_MS);
  const track = { ...given, settings: { ...given.settings, timeout } };
  return inScratchFolder(track, async (checkout) => {
    const found: Diagnosis[] = [];
    for (const trial of trialsFor(track))
      found.push(await tryAgent(track, trial, checkout, signal));
    return found;
  });
}

/** An agent and model that serve several roles are tried once, in a role that edits if any does. */
function trialsFor(track: Track): Trial[] {
  const stronger = escalationOf(track);
  const all: Trial[] = [
    ...workflowOf(track)
      .roles(track)
      .flatMap((role) => requireCandidates(track, role).map((each) => ({ ...each, role }))),
    ...(stronger ? [{ ...stronger, role: "player" as const }] : []),
  ];
  const edits = ({ role }: Trial): number => Number(EDITING_ROLES.includes(role));
  return all
    .sort((a, b) => edits(b) - edits(a))
    .filter((trial, at) => all.findIndex((other) => keyOf(other) === keyOf(trial)) === at);
}

/** A checkout of HEAD if there is one, so that the project's own settings for the CLI apply. */
async function inScratchFolder<T>(
  track: Track,
  use: (checkout: Project) => Promise<T>,
): Promise<T> {
  const { repository } = track.project;
  const head = repository && (await headOf({ cwd: repository.top }));
  if (!head)
    return use({ ...track.project, root: makeTemporaryFolder("live"), repository: undefined });
  return JudgeCheckout.use(track, async ({ checkout }) => {
    await checkout.switchTo({ head });
    return use(projectIn(track.project, checkout.folder));
  });
}

async function tryAgent(
  track: Track,
  trial: Trial,
  checkout: Project,
  signal: AbortSignal,
): Promise<Diagnosis> {
  const { root: cwd } = checkout;
  const { role, agent, model } = trial;
  const edits = EDITING_ROLES.includes(role);
  const access = edits ? track.settings.permissions : "read-only";
  const prompt = edits ? EDITING_PROMPT : READING_PROMPT;
  const [logs, testFile] = [makeTemporaryFolder("live"), join(cwd, TEST_FILE)];
  const files = { stdoutFile: join(logs, "stdout"), stderrFile: join(logs, "stderr") };
  const artifact = role === "refiner" ? testFile : undefined;

  const result = await callAgent(runnableIn(cwd, agent, track.project.root), {
    ...invocationFor(track, undefined),
    ...{ cwd, top: cwd, prompt, model, access, signal, ...files },
    sandbox: policyForAgent(track, checkout, access),
    env: environmentFor(track, { iteration: 0, role, model, artifact }),
    onEvent: () => {},
  });
  const hasEdited = isFile(testFile);
  remove(testFile);
  signal.throwIfAborted();

  const { message, denials, costUsd } = result.transcript;
  const name = `agent ${keyOf(trial)}`;
  const call = { track, role, agent, prompt, message, ...files, didWork: async () => hasEdited };
  const failure = await failureOf(result, call);
  if (failure) {
    const isPassing = failure.kind === "limit" || failure.kind === "overloaded";
    const remedy = isPassing ? "A run would wait for it." : failure.stop.remedy;
    const level = isPassing ? "warning" : "error";
    return { level, message: `${name} failed: ${failure.stop.detail}`, remedy };
  }
  const said = `It said: ${oneLine(message) || "nothing"}`;
  if (edits && !hasEdited) {
    const denied = describeDenials(denials, access, agent);
    return denied
      ? {
          level: "error",
          message: `${name} cannot edit. ${denied.detail} ${said}`,
          remedy: "Look for a deny rule in the CLI's own settings, or set `permissions: full`.",
        }
      : { level: "warning", message: `${name} answers, but did not make the edit. ${said}` };
  }
  const cost = costUsd === undefined ? "" : `, for ${formatEstimate(costUsd)}`;
  return { level: "ok", message: `${name} answers${edits ? " and edits" : ""}${cost}` };
}
