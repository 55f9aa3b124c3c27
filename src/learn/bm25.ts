// BM25 ranking by a plain scan. A search library would first build an index, which a dry run may
// not save, and which each process would use for only a few queries.

import { isUnspaced, SPACED_LETTER, termsIn } from "./words.ts";

/** BM25's k1 and b. */
const SATURATION = 1.2;
const LENGTH_WEIGHT = 0.75;
const MAX_TERMS = 64;
/** A term this long matches any word that starts with it. A shorter one must be the whole word. */
const SHORTEST_PREFIX = 4;

export interface Match {
  /** 0 if the text has none of the query's terms. */
  score: number;
  /** How many of the query's terms the text has. */
  sharedTerms: number;
}

/** Returns one match for each text, in order. The texts must have been through `foldText`. */
export function scoreTexts(texts: string[], query: string): Match[] {
  const averageLength = texts.reduce((sum, { length }) => sum + length, 0) / texts.length;
  const matches = texts.map(() => ({ score: 0, sharedTerms: 0 }));
  for (const term of termsIn(query).slice(0, MAX_TERMS)) {
    const pattern = patternFor(term);
    const counts = texts.map((text) => (text.includes(term) && text.match(pattern)?.length) || 0);
    const textsWithTerm = counts.filter(Boolean).length;
    const rarity = Math.log(1 + (texts.length - textsWithTerm + 0.5) / (textsWithTerm + 0.5));
    matches.forEach((match, at) => {
      const count = counts[at];
      if (!count) return;
      const relativeLength = (texts[at]?.length ?? 0) / averageLength;
      const damping = SATURATION * (1 - LENGTH_WEIGHT + LENGTH_WEIGHT * relativeLength);
      match.score += (rarity * count * (SATURATION + 1)) / (count + damping);
      match.sharedTerms++;
    });
  }
  return matches;
}

/** A term consists of letters and digits, so it needs no escaping. */
function patternFor(term: string): RegExp {
  if (isUnspaced(term)) return new RegExp(term, "gu");
  const ending = term.length >= SHORTEST_PREFIX ? "" : `s?(?!${SPACED_LETTER})`;
  return new RegExp(`(?<!${SPACED_LETTER})${term}${ending}`, "gu");
}
