import { hashOf } from "./hash.ts";

const LONGEST_SLUG = 60;

/** Slugs are stored as task ids and keep non-Latin letters, which slug libraries transliterate. */
export function slugOf(title: string): string {
  const text = title
    .replace(/\]\([^)]*\)/g, "]")
    .normalize()
    .toLowerCase();
  const letters = [...text.replace(/[^\p{L}\p{N}\p{M}]+/gu, "-").replace(/^-|-$/g, "")];
  if (letters.length > 0 && letters.length <= LONGEST_SLUG) return letters.join("");
  const head = letters
    .slice(0, LONGEST_SLUG - 7)
    .join("")
    .replace(/-$/, "");
  return `${head || "task"}-${hashOf(title).slice(0, 6)}`;
}
