// Where a build stands. It is part of a track's progress, and is saved after each paid step.

export type Phase = "assess" | "plan" | "execute" | "review" | "iterate" | "act" | "learn";

export interface BuildState {
  phase: Phase;
  /**
   * The plan's hash when trackloop last wrote or read it. If it differs now, a person has edited
   * it.
   */
  planSeen?: string | undefined;
  /** How many plans were sent back. */
  revisions: number;
  /** Why the plan must be revised. */
  planFaults: string[];
  /** The text of the plan that was sent back, where plan.yaml does not have it. */
  refusedPlan?: string | undefined;
  /** The planner is told only once that its plan has commands which may not be run. */
  wasToldOfCommands?: boolean;
  /** The keys of the steps that are done. */
  done: string[];
  /** The step under way: its failed tries, and what the last was refused for. */
  step?: { key: string; tries: number; feedback: string } | undefined;
  review?: ReviewState | undefined;
  /** How often Iterate has run. */
  iterates: number;
  /** Why the last Review failed. */
  faults: string[];
  /** The user's notes. They go into the prompt of every later role. */
  notes: string[];
  /** What went wrong on the way, a line each. The Learn phase draws its lessons from these. */
  troubles: string[];
  /** What the critic wants later work to know. */
  observations?: (string | Record<string, string | undefined>)[] | undefined;
  /** The commit's subject, as a role has worded it. */
  subject?: string | undefined;
  /**
   * The iteration in which Review passed. It keeps an earlier build's approvals from counting here.
   */
  passedIn?: number;
  commit?: string | undefined;
  /** By the hash of the action. */
  actions: Record<string, ActionRun>;
  /** How the build will end, once Learn has run. */
  ending?: Ending | undefined;
}

export interface ReviewState {
  /** The work's hash after the last finished sub-step. If the work differs, Review starts over. */
  work: string;
  /** What the change tells users, as the critic traced it. */
  claims?:
    | { claim: string; where: string; source?: string | undefined; supported: boolean }[]
    | undefined;
  /** A line on each finished sub-step. */
  outcomes: string[];
  faults: { category: string; reason: string }[];
  findings: { text: string; safe: boolean }[];
  /** The numbers of the criteria that the critic found unmet. */
  unmet: number[];
  /** The critic found that the goal needed no change. */
  wasAlreadyDone?: boolean | undefined;
  /** The critic said REVERT. */
  isWrongApproach?: boolean;
}

export interface ActionRun {
  tries: number;
  /** "started" is found later only if trackloop crashed while the command ran. */
  last: "started" | "failed" | "done" | "rejected";
}

export interface Ending {
  reason: "completed" | "completed_unverified" | "no_progress";
  detail: string;
  /** The phase in which `resume` continues a build that failed. */
  resumeAt?: Phase;
}

export interface Optimizing {
  first: number;
  best: number;
  /** What came of each round so far. */
  rounds: string[];
}
