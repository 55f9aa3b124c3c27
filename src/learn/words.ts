// Splits text in any script into words and search terms.

const STOP_WORDS = new Set(
  `a about after all also an and any are as at be been before but by can could did do does each for from
had has have how if in into is it its may more must no not of on one only or other our out should so
some than that the their them then there these they this to up was we were what when where which while
who will with would you your`.split(/\s+/),
);

/** These scripts put no spaces between words, so pairs of characters stand in for them. */
const UNSPACED =
  "\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Hangul}\\p{sc=Thai}\\p{sc=Lao}\\p{sc=Khmer}\\p{sc=Myanmar}ー";
const IS_UNSPACED = new RegExp(`^[${UNSPACED}]`, "u");
/** A pattern for one letter or digit of a script that puts spaces between words. */
export const SPACED_LETTER = `(?![${UNSPACED}])[\\p{L}\\p{N}]`;
const WORD = new RegExp(`[${UNSPACED}]+|(?:(?![${UNSPACED}])[\\p{L}\\p{N}\\p{M}])+`, "gu");

export function isUnspaced(word: string): boolean {
  return IS_UNSPACED.test(word);
}

/** The form in which texts are compared: lower case, and Latin letters without accents. */
export function foldText(text: string): string {
  return text
    .toLowerCase()
    .normalize("NFKD")
    .replace(/(?<=[a-z])[\u0300-\u036f]+/g, "")
    .normalize();
}

export function wordsIn(text: string): string[] {
  return (foldText(text).match(WORD) ?? []).flatMap((word) =>
    isUnspaced(word) ? bigrams([...word]) : word,
  );
}

/**
 * The search terms of a text. English endings are cut off, so that a term is a prefix of all its
 * forms. A Porter stemmer would not do: its stems ("happi") are not always prefixes.
 */
export function termsIn(text: string): string[] {
  const words = wordsIn(text).filter(
    (word) => !STOP_WORDS.has(word) && (word.length > 1 || isUnspaced(word)),
  );
  return [
    ...new Set(
      words.map((word) => word.replace(/(?<=[a-z]{4})(ing|ed|es|e)$|(?<=[a-z]{2}[^s])s$/, "")),
    ),
  ];
}

/** Each pair of neighbouring characters. A single character stands for itself. */
function bigrams(characters: string[]): string[] {
  if (characters.length === 1) return characters;
  return characters.slice(1).map((second, at) => characters[at] + second);
}
