import { faultsIn, RULES } from "./rules.ts";

export interface DemoReply {
  /** Undefined if the agent has nothing to change. */
  draft?: string;
  reflection: string;
  next: string;
  status: string;
}

const USE_REAL_AGENT = "Run this track with a real agent, such as `--agent claude`.";

function tagged(prompt: string, tag: string): string {
  return new RegExp(`<${tag}>\\n([\\s\\S]*)\\n</${tag}>`).exec(prompt)?.[1] ?? "";
}

/** One iteration: start from the goal's own text, or fix one kind of reported fault. */
export function editDraft(prompt: string, draft: string | undefined): DemoReply {
  if (draft === undefined) return firstDraft(tagged(prompt, "goal"));

  const feedback = tagged(prompt, "feedback");
  const faults = faultsIn(feedback);
  const [kind, ...later] = Object.entries(RULES).filter(([name]) =>
    faults.some(({ rule }) => rule === name),
  );
  if (!kind && /^check:.* failed/m.test(feedback)) {
    const why = `The demo agent has no rule for what the checks report. ${USE_REAL_AGENT}`;
    return { reflection: why, next: USE_REAL_AGENT, status: `BLOCKED ${why}` };
  }
  if (!kind) {
    return {
      draft,
      reflection: "The checks reported nothing to fix.",
      next: "Nothing.",
      status: "DONE",
    };
  }

  const [name, rule] = kind;
  const ofThisKind = faults.filter((fault) => fault.rule === name);
  const lines = draft
    .split("\n")
    .map((text, index) =>
      ofThisKind.filter(({ line }) => line === index + 1).reduce(rule.fix, text),
    );
  const left = later.map(([other]) => other).join(", ");
  return {
    draft: lines.join("\n"),
    reflection: `I ${rule.does} (${ofThisKind.length} reported). ${left ? `Still open: ${left}.` : "I know of no other fault."}`,
    next: left ? `Fix the next kind of fault: ${left}.` : "Nothing, if the checks agree.",
    status: left ? "CONTINUE" : "DONE",
  };
}

/** The first draft is the goal's first Markdown code block, or the whole goal if it has none. */
function firstDraft(goal: string): DemoReply {
  const rough = /^(`{3,})markdown\n([\s\S]*?)\n\1$/m.exec(goal)?.[2] ?? goal;
  return {
    draft: `${rough}\n`,
    reflection: "I copied the text from the goal, unchanged, to learn what the checks say of it.",
    next: "Fix the first kind of fault that the checks report.",
    status: "CONTINUE",
  };
}
