// What the headings and labels above a line say about the tasks there.

import { clip, KIB, oneLine, paragraphs } from "../../system/text.ts";
import type { Task } from "../task.ts";
import { markIn, statusLineUnder } from "./marks.ts";
import { type Heading, plainText, type Structure } from "./structure.ts";

export interface Place {
  /** The headings above it, outermost first. */
  headings: Heading[];
  /** A line such as "**Out of scope:**" that stands between the last heading and here. */
  label: string | undefined;
}

const NOT_NOW =
  "optional|out[ -]of[ -]scope|not in (this )?(scope|change|release|version)|non[ -]?goals?|nice[ -]to[ -]haves?|stretch|future|later|someday|maybe|icebox|wish ?list|won.?t (do|have|fix)|deferred|postponed|parking lot|post[ -](mvp|launch|release)|not planned|cancell?ed";
const GENERAL_NOUN =
  "tasks?|items?|features?|work|enhancements?|improvements?|ideas?|extras?|goals?|considerations?|steps?|phases?|polish|follow[ -]?ups?|additions?|extensions?|plans?|roadmap|scope|for\\b.*|to\\b.*";

/** "Optional" and "Ideas (optional)" put tasks aside, and "Optional chaining" does not. */
const NOT_NOW_TITLE = new RegExp(
  `(^|[(:\\[/]\\s*|\\s[–—-]\\s)(${NOT_NOW})( (${NOT_NOW}))?( (${GENERAL_NOUN}))*\\s*($|[^\\p{L}\\s-]|[–—-]\\s|(and|or)\\b)`,
  "iu",
);
const NOT_NOW_TASK =
  /^\W*(optional|stretch|out of scope)\W*[:)\]]|[([](optional|stretch( goal)?|out of scope)[)\]]\W*$/i;

/** spec-kit's template calls its tests optional, but leaves them out unless they were asked for. */
const SPEC_KIT_TESTS = /^tests for user story/i;

const CRITERIA =
  /\b(acceptance|criteria|definition of done|done when|verification|validation|success (metrics|indicators)|(quality|review|testing|qa) checklist)\b/i;

export class Places {
  private readonly marks: { line: number; place: Place }[];
  private readonly reasons = new Map<Heading, Pick<Task, "dropped" | "held">>();

  constructor(private readonly outline: Structure) {
    const { headings, labels } = outline;
    let above: Heading[] = [];
    this.marks = [...headings, ...labels]
      .sort((a, b) => a.line - b.line)
      .map((mark) => {
        const { text, line } = mark;
        if (!isHeading(mark)) return { line, place: { headings: above, label: text } };
        above = [...above.filter(({ depth }) => depth < mark.depth), mark];
        return { line, place: { headings: above, label: undefined } };
      });
  }

  /** The place of a line. A heading's own line lies under that heading. */
  at(line: number): Place {
    let [low, high] = [0, this.marks.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((this.marks[middle]?.line ?? 0) <= line) low = middle + 1;
      else high = middle;
    }
    return this.marks[low - 1]?.place ?? { headings: [], label: undefined };
  }

  /** Whether a checkbox here is a condition on some task, and so no task itself. */
  holdsCriteria(line: number): boolean {
    const { headings, label } = this.at(line);
    return CRITERIA.test(label ?? "") || CRITERIA.test(headings.at(-1)?.text ?? "");
  }

  /** Why an open task with this title is not to be worked here, if it is not. */
  reasonAt(line: number, title: string): Pick<Task, "dropped" | "held"> {
    const { headings, label } = this.at(line);
    if (NOT_NOW_TASK.test(title)) return { dropped: "it is marked as optional", held: undefined };
    if (label && NOT_NOW_TITLE.test(bare(label))) return { dropped: under(label), held: undefined };
    const above = headings
      .filter((heading) => heading.line !== line)
      .map((it) => this.reasonOf(it));
    return above.findLast(({ dropped, held }) => dropped ?? held) ?? NO_REASON;
  }

  /** For a prompt: the headings above a task, each with the text that opens its section. */
  contextAt(line: number, nextTaskAfter: (line: number) => number): string {
    const { lines, headings } = this.outline;
    const { headings: above, label } = this.at(line);
    const firstTask = nextTaskAfter(0);
    const parts = above
      .filter((heading) => heading.line !== line)
      .map((heading) => {
        const end = Math.min(
          headings[heading.index + 1]?.line ?? line,
          nextTaskAfter(heading.line),
        );
        // What comes before the first task is in the file's introduction.
        const opening =
          heading.line < firstTask ? "" : lines.slice(heading.bodyLine, end).join("\n");
        return paragraphs(
          `${"#".repeat(heading.depth)} ${heading.text}`,
          clip(opening.trim(), KIB),
        );
      });
    return paragraphs(...parts, label);
  }

  private reasonOf(heading: Heading): Pick<Task, "dropped" | "held"> {
    const reason = this.reasons.get(heading) ?? readReason(this.outline, heading);
    this.reasons.set(heading, reason);
    return reason;
  }
}

function isHeading(mark: object): mark is Heading {
  return "depth" in mark;
}

const NO_REASON = { dropped: undefined, held: undefined };

function readReason(outline: Structure, heading: Heading): Pick<Task, "dropped" | "held"> {
  const title = bare(plainText(heading));
  // The document's title and status describe the document, as in "# Optional fields".
  if (heading.index === 0 && heading.depth === 1) return NO_REASON;
  if (NOT_NOW_TITLE.test(title) && !SPEC_KIT_TESTS.test(title)) {
    return { dropped: under(heading.text), held: undefined };
  }
  const mark = markIn(outline, heading);
  // A sign in front is often only decoration, as in "## ✅ Checklist".
  const { state } = statusLineUnder(outline, heading) ?? (mark?.isLeading ? undefined : mark) ?? {};
  if (state === "held" || /^(blocked|on hold)$/i.test(title)) {
    return { dropped: undefined, held: under(heading.text) };
  }
  const isClosed = state === "done" || state === "dropped" || /^(done|completed)$/i.test(title);
  return isClosed
    ? { dropped: `${under(heading.text)}, which is closed`, held: undefined }
    : NO_REASON;
}

/** Without markup, and without a number in front. */
function bare(title: string): string {
  return title
    .replace(/[*_`]/g, "")
    .replace(/^[^\p{L}(]+/u, "")
    .trim();
}

function under(title: string): string {
  return `it is under "${oneLine(title.replace(/\*\*|:\**$/g, ""), 60)}"`;
}
