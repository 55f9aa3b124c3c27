// plan-verify: the faults of a plan that can be found without a model.

import { isAbsolute, resolve } from "node:path";
import picomatch from "picomatch";
import { findCycle } from "../../backlog/order.ts";
import { isMapping } from "../../store/settings/tidy.ts";
import type { KeyPath } from "../../store/settings/yaml-file.ts";
import { isInside } from "../../system/files.ts";
import { matcher } from "../../system/globs.ts";
import { oneLine } from "../../system/text.ts";
import { needsApproval } from "../../verify/model-commands.ts";
import { ownedPatterns, sharedPath } from "./ownership.ts";
import type { Plan, Step } from "./plan.ts";
import { falseClaimsIn } from "./plan-claims.ts";

export interface Violation {
  rule: string;
  /** The step's id, where the fault lies in one. */
  step: string | null;
  message: string;
  /** Where in the file. */
  path: KeyPath;
}

export interface PlanContext {
  root: string;
  /** The repository's top level, or else the root. */
  top: string;
  protect: string[];
}

type Fault = Pick<Violation, "message" | "path">;
type Rule = (plan: Plan, context: PlanContext) => Fault[];

const ALWAYS_PROTECTED = ["tracks.yaml", "tracks", ".loop", ".learnings", ".git"];
const PLACEHOLDER = /\b(TBD|TBC)\b|\b(TODO|FIXME)(?=:|$)|\?\?\?/;

/** A rule about one key of each step. */
function eachStep(
  key: keyof Step,
  faults: (step: Step, plan: Plan, context: PlanContext) => string[],
): Rule {
  return (plan, context) =>
    plan.steps.flatMap((step, at) =>
      faults(step, plan, context).map((message) => ({ message, path: ["steps", at, key] })),
    );
}

/** A rule about every text in the plan. */
function eachText(faults: (text: string, context: PlanContext) => string[]): Rule {
  return (plan, context) =>
    textsIn(plan, []).flatMap(({ text, path }) =>
      faults(text, context).map((message) => ({ message, path })),
    );
}

function textsIn(value: unknown, path: KeyPath): { text: string; path: KeyPath }[] {
  if (typeof value === "string") return [{ text: value, path }];
  if (Array.isArray(value)) return value.flatMap((item, at) => textsIn(item, [...path, at]));
  return isMapping(value)
    ? Object.entries(value).flatMap(([key, item]) => textsIn(item, [...path, key]))
    : [];
}

function missing(what: keyof Plan, isMissing: (plan: Plan) => boolean, message: string): Rule {
  return (plan) => (isMissing(plan) ? [{ message, path: [what] }] : []);
}

const duplicateIds: Rule = (plan) =>
  (["criteria", "steps", "actions"] as const).flatMap((list) =>
    plan[list].flatMap(({ id }, at) =>
      plan[list].findIndex((other) => other.id === id) < at
        ? { message: `the id "${id}" is used twice; give each its own`, path: [list, at] }
        : [],
    ),
  );

const cycle: Rule = ({ steps }) => {
  const ids = findCycle(new Map(steps.map(({ id, depends_on }) => [id, [...depends_on]])));
  if (!ids) return [];
  const path = ["steps", steps.findIndex(({ id }) => id === ids[0]), "depends_on"];
  return [
    { message: `these steps wait for each other: ${ids.join(" → ")}; remove a dependency`, path },
  ];
};

function overlapsOf(step: Step, { steps }: Plan): string[] {
  return steps.slice(0, steps.indexOf(step)).flatMap((earlier) =>
    step.owns.flatMap((mine) =>
      earlier.owns.flatMap((theirs) => {
        const shared = sharedPath(mine, theirs);
        return shared
          ? `${mine} and ${theirs}, of step ${earlier.id}, can both match ${shared}; give each file one owner`
          : [];
      }),
    ),
  );
}

function leavesRepository(written: string, { root, top }: PlanContext): boolean {
  return ownedPatterns(written).some(
    (pattern) =>
      isAbsolute(pattern) || pattern.startsWith("~") || !isInside(top, resolve(root, pattern)),
  );
}

/**
 * A wide pattern that only reaches into a protected folder is allowed, since the guard covers it.
 */
function isProtected(written: string, { protect }: PlanContext): boolean {
  const matches = matcher([...ALWAYS_PROTECTED, ...protect]);
  return ownedPatterns(written).some(
    (pattern) => matches(pattern) || matches(picomatch.scan(pattern).base || "."),
  );
}

/** A check runs many times and without approval, so it must not push, deploy or delete. */
const ungatedActions: Rule = (plan) =>
  (["criteria", "steps"] as const).flatMap((list) =>
    plan[list].flatMap(({ check }, at) =>
      check && needsApproval(check)
        ? {
            message: `"${oneLine(check, 60)}" pushes, deploys or deletes, so it is no check; list it under \`actions\``,
            path: [list, at, "check"],
          }
        : [],
    ),
  );

const LONGEST_ACTION = 500;

/** A person approves a command as `pending` shows it, so it must fit there whole. */
const unclearActions: Rule = ({ actions }) =>
  actions.flatMap(({ id, kind, run }, at) =>
    kind === "decision" || (run && oneLine(run, LONGEST_ACTION) === run)
      ? []
      : {
          message: `action ${id} needs \`run\`: one plain line of at most ${LONGEST_ACTION} characters, with no secret in it`,
          path: ["actions", at],
        },
  );

const RULES: Record<string, Rule> = {
  "no-steps": missing("steps", ({ steps }) => steps.length === 0, "the plan has no steps"),
  "no-criteria": missing(
    "criteria",
    ({ criteria }) => criteria.length === 0,
    "the plan has no criteria, so nothing says when it has succeeded",
  ),
  "no-alternatives": missing(
    "alternatives",
    ({ alternatives }) => !alternatives.some((each) => each.rejected_because),
    "no alternative is given with the reason for rejecting it",
  ),
  "duplicate-id": duplicateIds,
  "unknown-dependency": eachStep("depends_on", ({ depends_on }, { steps }) =>
    depends_on
      .filter((id) => !steps.some((step) => step.id === id))
      .map((id) => `it depends on "${id}", which is no step`),
  ),
  cycle,
  "no-files": eachStep("owns", ({ owns }) =>
    owns.length > 0 ? [] : ["it owns no files; list what it may change under `owns`"],
  ),
  "no-check": eachStep("check", ({ check }) =>
    check ? [] : ["it has no `check`, so nothing can show that it works"],
  ),
  "negated-pattern": eachStep("owns", ({ owns }) =>
    owns
      .filter((each) => each.startsWith("!"))
      .map((each) => `${each} is an exception; list what the step does own`),
  ),
  overlap: eachStep("owns", overlapsOf),
  "outside-repository": eachStep("owns", ({ owns }, _plan, context) =>
    owns
      .filter((each) => leavesRepository(each, context))
      .map((each) => `${each} is outside the repository; give paths from the root`),
  ),
  "protected-path": eachStep("owns", ({ owns }, _plan, context) =>
    owns
      .filter((each) => isProtected(each, context))
      .map((each) => `${each} is protected, so no step may change it`),
  ),
  "unknown-criterion": eachStep("covers", ({ covers }, { criteria }) =>
    covers
      .filter((id) => !criteria.some((criterion) => criterion.id === id))
      .map((id) => `it covers "${id}", which is no criterion`),
  ),
  "uncovered-criterion": ({ criteria, steps }) =>
    criteria.flatMap(({ id }, at) =>
      steps.some(({ covers }) => covers.includes(id))
        ? []
        : { message: `no step covers criterion ${id}`, path: ["criteria", at] },
    ),
  "ungated-action": ungatedActions,
  "unclear-action": unclearActions,
  "leftover-tbd": eachText((text) =>
    PLACEHOLDER.test(text) ? [`"${oneLine(text, 60)}" is still to be decided`] : [],
  ),
  "false-claim": eachText((text, { root }) => falseClaimsIn(text, root)),
};

/** An empty list means that the plan is sound. */
export function verifyPlan(plan: Plan, context: PlanContext): Violation[] {
  return Object.entries(RULES).flatMap(([rule, faultsOf]) =>
    faultsOf(plan, context).map((fault) => {
      const [list, at] = fault.path;
      return { rule, step: (list === "steps" && plan.steps[Number(at)]?.id) || null, ...fault };
    }),
  );
}
