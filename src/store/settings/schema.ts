// One schema gives each settings file its type, its validation and its JSON Schema.

import * as z from "zod/mini";
import {
  amount,
  described,
  duration,
  durationOrZero,
  eachOptional,
  pattern,
  text,
  texts,
  trackId,
  webAddress,
  wholeNumber,
} from "./fields.ts";
import { forgeSettings } from "./forge.ts";
import { gapCheckSettings } from "./gap-checks.ts";
import { notifySettings } from "./notify.ts";
import { commandOrPage } from "./page-check.ts";
import { sandboxSettings } from "./sandbox.ts";
import { dailyBudgetSettings, scheduleSettings } from "./schedule.ts";
import { radarSettings, sourceSettings } from "./sources.ts";

export const FORMAT_VERSION = 1;

export const WORKFLOW_NAMES = ["refine", "tasks", "build", "optimize"] as const;
export type WorkflowName = (typeof WORKFLOW_NAMES)[number];

export const ROLES = [
  "refiner",
  "verifier",
  "player",
  "coach",
  "scout",
  "assessor",
  "planner",
  "plan-critic",
  "implementer",
  "critic",
  "optimizer",
  "fact-checker",
  "simplifier",
  "curator",
  "skill-author",
  "strategist",
] as const;
export type Role = (typeof ROLES)[number];

export const TIERS = ["frontier", "thinking", "code", "pattern"] as const;
export type Tier = (typeof TIERS)[number];

export const SEGMENTS = [
  "generative_reasoning",
  "agentic_execution",
  "representation_and_retrieval",
  "governance_and_evaluation",
] as const;
export type Segment = (typeof SEGMENTS)[number];

const check = z.union(
  [
    text,
    z
      .object({
        name: described(text, "What verdicts and reports call it. By default, the command."),
        run: described(text, "The command."),
        page: described(webAddress, "In place of `run`: a page to open in a browser."),
        like: described(
          webAddress,
          "The page whose headings, controls and landmarks it must have.",
        ),
        start: described(text, "Starts the app that serves `page`, for this check alone."),
        only: described(
          text.check(
            z.refine((command) => command.includes("{files}"), "a command with {files} in it"),
          ),
          "How to run only some test files, such as `pytest {files}`.",
        ),
        hidden: described(
          text,
          "A folder of files that only this check gets. Agents see neither them nor its output.",
        ),
        timeout: described(duration, "By default 10m."),
        retries: described(wholeNumber(0), "Further tries after a failure. A late pass is flaky."),
        inputs: described(
          texts,
          "Globs of all that it depends on. It is not run again on the same content.",
        ),
      })
      .check(commandOrPage)
      .register(z.globalRegistry, { oneOf: [{ required: ["run"] }, { required: ["page"] }] }),
  ],
  "a command, or { name, run, timeout, retries }",
);
export type WrittenCheck = z.infer<typeof check>;
/** A check whose timeout has not been parsed yet. */
export type CheckAsWritten = z.input<typeof check>;

const smoke = z.object({
  start: text,
  probe: text,
  timeout: described(duration, "How long the probe may take to pass. By default 1m."),
});
export type Smoke = z.infer<typeof smoke>;

export const DEFAULT_ROUNDS = 5;

const optimize = z.object({
  metric: text,
  goal: z._default(z.enum(["min", "max"]), "min"),
  rounds: z._default(wholeNumber(1), DEFAULT_ROUNDS),
});
export type Optimize = z.infer<typeof optimize>;

const agentChoice = z.object({ agent: z.optional(text), model: z.optional(text) });

const roles = z.object(eachOptional(ROLES, agentChoice));

const escalation = z
  .object({
    after: z._default(wholeNumber(1), 2),
    agent: described(text, "By default, the usual Player's agent."),
    model: z.optional(text),
  })
  .check(z.refine(({ agent, model }) => !!(agent ?? model), "a `model`, an `agent`, or both"));

const tiers = eachOptional(TIERS, z.array(agentChoice));
const models = z.object({ ...tiers, ...eachOptional(SEGMENTS, z.object(tiers)) });

const budget = z.object({
  usd: described(amount, "Over the track's life, as the CLIs estimate it at API prices."),
  tokens: described(wholeNumber(0), "Over the track's life, cached ones included."),
  time: described(durationOrZero, "For each run."),
  iterations: described(wholeNumber(0), "For each run."),
});
export type Budget = z.infer<typeof budget>;

const spent = z.object({
  usd: z.optional(amount),
  tokens: z.optional(wholeNumber(0)),
  unpriced_calls: described(wholeNumber(0), "Calls that reported tokens, but no cost."),
});
export type Spent = z.infer<typeof spent>;

const hooks = z.object({
  iteration: described(text, "Run after each iteration that counts."),
  stop: described(text, "Run when a run stops."),
});
export type HookName = keyof z.infer<typeof hooks>;

/** Signals are the whole project's, so only tracks.yaml has a hook for them. */
const projectHooks = z.extend(hooks, {
  signal: described(text, "Run for each new training signal."),
});

const agentDefinition = z.object({
  type: described(
    text,
    "`acp`, or the built-in adapter that drives it. Without one: prompt in, reply out.",
  ),
  command: described(
    z.union([text, z.array(z.string()).check(z.minLength(1, "the program and its arguments"))]),
    "A program and its arguments, or a line for sh -c.",
  ),
  args: described(z.array(z.string()), "Further arguments."),
  env: described(z.record(z.string(), z.string()), "Further environment variables."),
});
export type AgentDefinition = z.infer<typeof agentDefinition>;

/** The keys that mean the same in tracks.yaml and in meta.yaml. */
const settings = z.object({
  workflow: described(z.enum(WORKFLOW_NAMES), "What an iteration is."),
  agent: described(text, "A built-in agent, or one from `agents`."),
  agents: described(z.record(z.string(), agentDefinition), "Your own agents, by name."),
  model: described(text, "The model to ask the agent for."),
  roles: described(roles, "An agent or a model for single roles."),
  models: described(models, "Ordered candidates for each tier; a segment may have its own lists."),
  outage_ttl: described(durationOrZero, "How long a model that was seen unavailable is skipped."),
  max_wait: described(durationOrZero, "The longest wait for a limit to end."),
  limit_patterns: described(z.array(pattern), "More regular expressions that mean a usage limit."),
  budget: described(budget, "Tested before each call."),
  on: described(hooks, "Your commands, which get the event as JSON on stdin."),
  notify: described(notifySettings, "Where to send word of a question, a parked task and the end."),
  forge: described(forgeSettings, "Where issues and pull requests are. By default, by `origin`."),
  pr: described(
    z.union([z.boolean(), z.enum(["each"])], "true, false or each"),
    "Open a pull request when a run ends, or one for each task.",
  ),
  permissions: described(z.enum(["edit", "full"]), "`full` lifts the agent CLI's own prompts."),
  allow_commands: described(texts, "Commands the agent may run besides the checks; * is any text."),
  max_iterations: described(wholeNumber(0), "The cap on the track's iterations, over all runs."),
  timeout: described(duration, "The limit for one agent call."),
  idle_timeout: described(durationOrZero, "The longest that an agent may print nothing."),
  retries: described(
    wholeNumber(0),
    "Further attempts after a failed one. Unset, a CLI that crashes gets one.",
  ),
  keep_awake: described(z.boolean(), "Keep the machine from sleeping during a run."),
  checks: described(z.array(check), "Commands that must pass before the track is complete."),
  probes: described(z.array(check), "Commands whose output is evidence for the reviewer."),
  protect: described(texts, "Globs of files that an agent may not change."),
  tests: described(texts, "Globs of the test files, in place of the usual conventions."),
  test_changes: described(
    z.enum(["review", "ask", "forbid"]),
    "What to do with a change that someone should look at.",
  ),
  require_red: described(z.boolean(), "Refuse work whose tests also pass on the starting code."),
  thorough: described(z.boolean(), "Give each step of a build's review a call of its own."),
  isolate: described(
    z.union([z.boolean(), z.enum(["auto"])], "true, false or auto"),
    "Give the agent a private checkout. `auto` does so where the checks pass in one.",
  ),
  sandbox: described(
    sandboxSettings,
    "Confine agents and checks to their checkout. `auto` does so where the checks pass there.",
  ),
  setup: described(
    text,
    "Installs dependencies in a private checkout. By default, by the lockfile.",
  ),
  copy: described(texts, "Further ignored files and folders that a private checkout needs."),
  build: described(text, "A command that runs before the checks."),
  preflight: described(z.boolean(), "Try the hooks, and a private checkout, before any call."),
  verifier: described(z.boolean(), "A second agent must approve each completion criterion."),
  backlog: described(text, "A task file or folder, issues:LABEL or issue:N. By default AGENTS.md."),
  backlog_format: described(
    text,
    "How to read it, such as checklist. By default, it is recognised.",
  ),
  max_attempts: described(wholeNumber(1), "Refusals after which a task is parked."),
  escalate: described(escalation, "A stronger Player for a task that keeps being refused."),
  max_slices: described(wholeNumber(1), "Turns of CONTINUE after which a task is parked."),
  baseline: described(
    z.enum(["fix", "tolerate"]),
    "What to do about checks that are red before any work.",
  ),
  worktree: described(z.boolean(), "Work in a private checkout, and land on branch loop/<id>."),
  coach_delay: described(durationOrZero, "In a tick, how long after the Player the Coach comes."),
  parallel: described(wholeNumber(1), "How many tasks, or steps, may run at once."),
  discover: described(
    z.boolean(),
    "Refill a finished backlog, and add the Coach's proposals unasked.",
  ),
  discovery: described(
    z.object({
      ...gapCheckSettings,
      ...sourceSettings,
      time_limit: described(duration, "The hard limit of each probe and source."),
    }),
    "What `discover` looks at.",
  ),
  browser: described(text, "The Chromium or Chrome program, if it is not in a usual place."),
  smoke: described(smoke, "Starts the app, probes it (a URL or a command), and stops it."),
  deploy_check: described(text, "A command that shows a build to be fit for deploying."),
  deploy: described(text, "Run once after a build's commit, when a person has approved it."),
  optimize: described(optimize, "A command that prints a number, and which way is better."),
  memory: described(
    z.enum(["learn", "use", "off"]),
    "Whether runs add to memory, only use it, or do neither.",
  ),
  task_type: described(text, "Labels the track's events on the state bus."),
});
export type WrittenSettings = z.infer<typeof settings>;
export const SETTING_KEYS = Object.keys(settings.shape);

const criteria = z.object({
  reflection: described(texts, "What the agent's Reflection should cover."),
  validation: described(texts, "What the agent should test its work against."),
  completion: described(texts, "What must hold for the track to be done."),
});
export type Criteria = Required<z.infer<typeof criteria>>;

const version = described(wholeNumber(1), "The version of this file's format.");

export const registrySchema = z.object({
  version,
  active_track: described(trackId, "The track that runs when none is named."),
  tracks: described(
    z.array(z.union([trackId, z.object({ id: trackId })], "`- id: NAME`")),
    "Each has a folder under tracks/.",
  ),
  skills: described(
    z.object({ push: described(z.boolean(), "Push the commit of `skills learn`.") }),
    "For `skills learn`.",
  ),
  radar: described(radarSettings, "What `radar` watches."),
  schedule: described(scheduleSettings, "When the daemon runs each job."),
  daily_budget: described(dailyBudgetSettings, "Scheduled jobs call no model once it is spent."),
  default_criteria: described(criteria, "For tracks that leave a list empty."),
  ...settings.shape,
  on: described(projectHooks, "Your commands, which get the event as JSON on stdin."),
});

/** The kinds of action for which a build waits for a person's approval. */
export const ACTION_KINDS = ["deploy", "delete", "decision"] as const;

const approval = z.object({
  id: text,
  kind: z.enum(["question", "test_changes", "unverified", "commits", "proposal", ...ACTION_KINDS]),
  task: z.optional(text),
  question: text,
  evidence: z._default(texts, []),
  proposal: z.optional(
    z.object({
      title: text,
      description: z.optional(text),
      criteria: z.optional(texts),
      coach_checks: z.optional(texts),
    }),
  ),
  hash: text,
  asked_at: text,
  answer: z.optional(z.enum(["approved", "rejected"])),
  message: z.optional(text),
});
export type Approval = z.infer<typeof approval>;

const parked = z.object({ task: text, reason: text, restore: z.optional(text) });
export type Parked = z.infer<typeof parked>;

const skipped = z.object({ task: text, reason: z.optional(text) });
export type Skipped = z.infer<typeof skipped>;

export const metaSchema = z.object({
  version,
  id: text,
  topic: described(text, "The goal in one line."),
  status: z._default(z.enum(["active", "done", "stuck", "error", "blocked"]), "active"),
  created_at: z.optional(text),
  updated_at: z.optional(text),
  iteration: z._default(wholeNumber(0), 0),
  termination_reason: z._default(z.string(), ""),
  max_iterations_override: described(wholeNumber(0), "Another name for max_iterations."),
  model_override: described(text, "Another name for model."),
  criteria: described(criteria, "An empty list uses default_criteria."),
  spent: described(spent, "Kept by trackloop: what the CLIs have reported."),
  started_from: described(text, "Kept by trackloop: the commit that the work began on."),
  phase: described(text, "Kept by trackloop: the phase that a build goes on with."),
  parked: described(z.array(parked), "Kept by trackloop: tasks that are set aside."),
  skipped: described(z.array(skipped), "Kept by trackloop: the tasks of `./loop skip`."),
  backlog_read_as: described(text, "Kept by trackloop: the format that the tasks' ids come from."),
  approvals: described(z.array(approval), "Kept by trackloop: what was asked of a person."),
  ...settings.shape,
});
export type Meta = z.infer<typeof metaSchema>;
export type Status = Meta["status"];
