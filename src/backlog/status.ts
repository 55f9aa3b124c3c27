// The words and signs with which task files say how far a task is.

import { oneLine } from "../system/text.ts";
import type { Task } from "./task.ts";

/** A dropped task is never worked. A held one waits for a person, and so do its dependants. */
type State = "done" | "open" | "dropped" | "held" | "unknown";

export interface Status {
  state: State;
  /** The sign and words that say so, without any markup around them or note after them. */
  text: string;
  /** Where `text` begins in what was written. */
  start: number;
}

const WORDS: [State, string][] = [
  [
    "held",
    "blocked|(in|under|needs|awaiting|pending|ready for) review|review|on hold|hold|waiting|paused",
  ],
  [
    "dropped",
    "cancell?ed|deferred|postponed|superseded|skip(ped)?|dropped|descoped|obsolete|duplicate|rejected|abandoned|removed|tombstone|won.?t ?(do|fix)|not (planned|needed)|out of scope|n/a",
  ],
  [
    "open",
    "to ?do|open|pending|not (yet )?(started|done|implemented)|unstarted|planned|backlog|ready|new|next|queued|in ?progress|doing|wip|started|active|incomplete|partial(ly)?|fail(ing|ed)|false|no|\\d\\d?%",
  ],
  [
    "done",
    "done|completed?|finished|closed|resolved|implemented|shipped|merged|delivered|released|fixed|verified|pass(ed|ing|es)?|true|yes|x|100%",
  ],
];

export const SIGNS: [State, string][] = [
  ["done", String.raw`[✅✔✓☑]|\[[xX]\]|:white_check_mark:|:heavy_check_mark:`],
  ["open", String.raw`[⬜☐🔲◻□⏳🚧🔄❌✗✘]|\[[ ~/-]?\]`],
  ["held", "[⛔🚫🛑⏸]"],
];

/** Finds each sign and word that may say "done". */
export const DONE_MARK = new RegExp(
  `(?:${SIGNS[0]?.[1]})\\uFE0F?|(?<![\\p{L}\\p{N}_-])(?:${WORDS.at(-1)?.[1]})(?![\\p{L}\\p{N}_-])`,
  "giu",
);

const ANY_SIGN = `(?:${SIGNS.map(([, sign]) => sign).join("|")}|\\p{Extended_Pictographic})\\uFE0F?`;
const LEAD = new RegExp(`^([\\s*_\`"'~]*)(${ANY_SIGN})?[\\s*_\`[]*`, "u");
const PATTERNS = WORDS.map(
  ([state, words]) =>
    [state, new RegExp(`^(?:${words.replaceAll(" ", "[ _-]")})(?![\\p{L}\\p{N}])`, "iu")] as const,
);

/** "Done (2026-01-05)" and "Done in v2" are done. "Done except for the docs" is not known. */
const ONLY_A_NOTE = /^[*_`]*\s*($|[^\p{L}\s*_`]|(on|in|by|at|as|via)\b)/iu;

export function statusFrom(given: unknown): Status {
  const written = String(given ?? "");
  const [lead = "", markup = "", sign = ""] = LEAD.exec(written) ?? [];
  const rest = written.slice(lead.length);
  const start = sign ? markup.length : lead.length;
  for (const [state, pattern] of PATTERNS) {
    const words = pattern.exec(rest)?.[0];
    if (!words || (state === "done" && !ONLY_A_NOTE.test(rest.slice(words.length)))) continue;
    // In "✅ **Done**", the closing marks belong to the text as well.
    const closing =
      sign &&
      /[*_`[]/.test(lead.slice(start + sign.length)) &&
      /^[*_`\]]*/.exec(rest.slice(words.length))?.[0];
    return {
      state,
      start,
      text: written.slice(start, lead.length + words.length) + (closing || ""),
    };
  }
  if (/^\s*[-–—]?\s*$/.test(written)) return { state: "open", start, text: written.trim() };
  const state = /^[^\p{L}]*(\(.*)?$/u.test(rest) && stateOfSign(sign);
  return state
    ? { state, start, text: sign }
    : { state: "unknown", start, text: written.slice(start).trim() };
}

export function stateOfSign(sign: string): State | undefined {
  return SIGNS.find(([, pattern]) => new RegExp(pattern, "u").test(sign))?.[0];
}

/** What a status means for its task. A status that is not known is never guessed. */
export function stateFrom({ state, text }: Status): Pick<Task, "done" | "dropped" | "held"> {
  const reason = `its status is "${oneLine(text, 40)}"`;
  return {
    done: state === "done",
    dropped: state === "dropped" ? reason : undefined,
    held:
      state === "held" ? reason : state === "unknown" ? `${reason}, which is not known` : undefined,
  };
}

/** The file's own way to say "done": that of another task, or else one in the style of `old`. */
export function doneText(old: Status, all: Status[]): string {
  const hasWords = ({ text }: Status): boolean => /\p{L}{2}/u.test(text);
  const example = all.find(
    (each) => each.state === "done" && (!old.text || hasWords(each) === hasWords(old)),
  );
  if (example) return example.text;
  if (/^\[.?\]$/.test(old.text)) return "[x]";
  if (/%$/.test(old.text)) return "100%";
  if (/\p{Extended_Pictographic}|[☐□✗✘]/u.test(old.text)) return hasWords(old) ? "✅ Done" : "✅";
  const word = /^no$/i.test(old.text) ? "yes" : /^false$/i.test(old.text) ? "true" : "done";
  if (/^\p{Ll}/u.test(old.text)) return word;
  return /^\p{Lu}{2}/u.test(old.text)
    ? word.toUpperCase()
    : word.replace(/^./, (first) => first.toUpperCase());
}

/** The file's own way to say that a task has not been begun. */
export function openText(all: Status[], otherwise: string): string {
  const isUnbegun = ({ state, text }: Status): boolean =>
    state === "open" &&
    !/progress|doing|wip|active|^\W*started|partial|fail|[🚧🔄~/%]/iu.test(text);
  return all.find(isUnbegun)?.text ?? otherwise;
}
