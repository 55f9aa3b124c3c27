// A section's status: a mark in its heading, or a "Status:" line below it.

import { SIGNS, type Status, stateOfSign, statusFrom } from "../status.ts";
import type { Edit } from "../task.ts";
import type { Heading, Structure } from "./structure.ts";

/** Its `start` is an offset in the whole file. */
export type PlacedStatus = Status;

export interface Mark extends PlacedStatus {
  /** It stands before the title. */
  isLeading: boolean;
  /** The heading's text without it. */
  title: string;
}

/** Fewer than a status line may use, since "Phase 5 - Review" is only a title. */
const WORD =
  "done|completed?|finished|implemented|shipped|in[ _-]progress|wip|to ?do|pending|planned|not started|blocked|on hold|cancell?ed|deferred|skipped";
const SIGN = `(?:${SIGNS.map(([, sign]) => sign).join("|")})\\uFE0F?`;
const NOTE = String.raw`(?:\s*[(,:–—-].*|\s+\d.*)?`;

/** Each has the status as its group. The first that fits is the heading's mark. */
const MARKS = [
  new RegExp(String.raw`[\s–—-]*[([]?\**(${SIGN}\s*\**(?:${WORD})\**)[)\]]?${NOTE}$`, "diu"),
  new RegExp(
    String.raw`\s*\**[([](${WORD})(?:(?:[,:]| (?=[\d–—-]|on |in ))[^)\]]*)?[)\]]\**(?:\s*${SIGN})?$`,
    "diu",
  ),
  new RegExp(String.raw`\s[–—|-]\s\**(${WORD})\**(?:\s*${SIGN})?(?:\s*\(.*\))?$`, "diu"),
  new RegExp(String.raw`\s\**(DONE|COMPLETED?)\**(?:\s*${SIGN})?$`, "du"),
  new RegExp(String.raw`^\[(${WORD})\]\s*`, "diu"),
  // A sign by itself: in front, after the number, or at the end.
  new RegExp(
    String.raw`(?<=^[^\p{L}\x60]*|^\W*(?:\p{L}+[ -]?)?[\d.]+\W{0,3})\s*(${SIGN})(?!\()`,
    "du",
  ),
  new RegExp(String.raw`\s*(${SIGN})(?=[^\p{Ll}\x60]*(?:\(.*\))?$)`, "du"),
];

/** In the middle of a title, as in "Show ✅ when saved", it may or may not be a mark. */
const STRAY_SIGN = /(?<!`)✅/u;

export function markIn(outline: Structure, heading: Heading): Mark | undefined {
  const { text, line } = heading;
  const match = text.length < 500 && MARKS.map((mark) => mark.exec(text)).find(Boolean);
  const offset = outline.offsetOf(line) + Math.max(0, outline.lines[line]?.indexOf(text) ?? 0);
  if (!match) {
    const stray = text.search(STRAY_SIGN);
    if (stray < 0) return undefined;
    return {
      state: "unknown",
      text: text.slice(stray),
      start: offset + stray,
      isLeading: false,
      title: text,
    };
  }
  const [written = "", at = 0] = [match[1], match.indices?.[1]?.[0]];
  const status = statusFrom(written);
  const [before, after] = [text.slice(0, match.index), text.slice(match.index + match[0].length)];
  return {
    ...status,
    state: status.state === "unknown" ? (stateOfSign(written) ?? "unknown") : status.state,
    start: offset + at + status.start,
    isLeading: !/\p{L}/u.test(before),
    title: `${before} ${after.trim()}`.trim(),
  };
}

const STATUS_FIELD =
  /(?:^[\s>|]*(?:[-*+]\s+)?|[|·•]\s*|\s(?=\*\*))[*_]*status[*_]*\s?(?::[*_]*|\|)\s*(.*?)\s*(?:[|·•].*|\s\*\*[^*]+:.*)?$/di;

/** The first "Status:" line before the next heading, or the text of a "Status" subheading. */
export function statusLineUnder(outline: Structure, heading: Heading): PlacedStatus | undefined {
  const { lines, headings, codeLines, tableHeaders } = outline;
  const next = headings[heading.index + 1];
  const placed = (line: number, at: number, written: string): PlacedStatus => {
    const status = statusFrom(written);
    return { ...status, start: outline.offsetOf(line) + at + status.start };
  };
  for (let line = heading.bodyLine; line < (next?.line ?? lines.length); line++) {
    const text = lines[line] ?? "";
    const isProse = !codeLines.has(line) && !tableHeaders.has(line) && text.length < 500;
    const match = isProse ? STATUS_FIELD.exec(text) : null;
    if (match?.[1]) return placed(line, match.indices?.[1]?.[0] ?? 0, match[1]);
  }
  if (!next || next.depth <= heading.depth || !/^\W*status\W*$/i.test(next.text)) return undefined;
  const line = [next.bodyLine, next.bodyLine + 1].find((each) => lines[each]?.trim());
  return line === undefined ? undefined : placed(line, 0, lines[line] ?? "");
}

export function replacing({ start, text }: PlacedStatus, replacement: string): Edit {
  return { start, end: start + text.length, text: replacement };
}
