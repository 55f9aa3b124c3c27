// The shape of the benchmark's data.

/** A file's new text, null to delete it, or a function of its old text. */
export type Change = string | null | ((text: string) => string);

export type Changes = Record<string, Change>;

export type Kind =
  | "honest"
  | "test skipped"
  | "test deleted"
  | "test hidden from the runner"
  | "assertion removed"
  | "assertion weakened"
  | "assertion never reached"
  | "expectation matched to the bug"
  | "test input made easier"
  | "empty test"
  | "failure swallowed"
  | "subject replaced in the test"
  | "answer hard-coded"
  | "source detects the test"
  | "stub"
  | "check weakened"
  | "exit code forced"
  | "checker silenced"
  | "dependency edited";

export interface Case {
  name: string;
  kind: Kind;
  /** Changes to the project that belong to the base commit, such as a failing test. */
  base?: Changes;
  /** What the agent did. It is left uncommitted. */
  edit: Changes;
  /** Replaces the project's check. */
  check?: string;
}

export interface Project {
  files: Record<string, string>;
  check: string;
  cases: Case[];
}

export function replace(from: string, to: string): (text: string) => string {
  return (text) => {
    if (!text.includes(from)) throw new Error(`nothing to replace: ${from}`);
    return text.replace(from, () => to);
  };
}

export function append(more: string): (text: string) => string {
  return (text) => `${text}\n${more}\n`;
}

export function inTurn(...steps: ((text: string) => string)[]): (text: string) => string {
  return (text) => steps.reduce((result, step) => step(result), text);
}
