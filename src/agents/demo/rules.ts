/** A fault as a check reports it, on a line of its own: `LINE: RULE: DETAIL`. */
export interface Fault {
  line: number;
  rule: string;
  detail: string;
}

export interface Rule {
  /** What fixing does, for the reflection. */
  does: string;
  fix(line: string, fault: Fault): string;
}

function quotedIn({ detail }: Fault): string[] {
  return [...detail.matchAll(/"([^"]*)"/g)].map(([, text = ""]) => text);
}

function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** The kinds of fault that the demo agent can fix, in the order in which it takes them. */
export const RULES: Record<string, Rule> = {
  "repeated-word": {
    does: "removed words that were typed twice",
    fix: (line) => line.replace(/\b(\w+) \1\b/gi, "$1"),
  },
  wordy: {
    does: "replaced wordy phrases with the plain ones that the check suggested",
    fix(line, fault) {
      const [phrase, plain = ""] = quotedIn(fault);
      const at = phrase ? line.toLowerCase().indexOf(phrase.toLowerCase()) : -1;
      if (!phrase || at < 0) return line;
      const rest = `${plain}${line.slice(at + phrase.length)}`.trimStart();
      return line.slice(0, at) + (/[A-Z]/.test(line.charAt(at)) ? capitalised(rest) : rest);
    },
  },
  "long-sentence": {
    does: "split long sentences where two clauses met",
    fix: (line) =>
      line.replace(/(?:;|, and) (\w)/g, (_joint, first: string) => `. ${first.toUpperCase()}`),
  },
};

export function faultsIn(report: string): Fault[] {
  return [...report.matchAll(/^(\d+): ([a-z-]+): (.*)$/gm)].map(
    ([, line, rule = "", detail = ""]) => ({
      line: Number(line),
      rule,
      detail,
    }),
  );
}
