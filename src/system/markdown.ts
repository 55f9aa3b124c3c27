// Puts outside text into Markdown, or into a chat message, so that it stays text.

import { oneLine } from "./text.ts";

const INVISIBLE_BREAK = "\u200b";

/** An invisible character keeps `@name` from notifying anyone. */
export function withoutMentions(text: string): string {
  return text.replace(/@(?=[\p{L}\p{N}!&])/gu, `@${INVISIBLE_BREAK}`);
}

/** The same for `#12` and its other spellings, with which a forge links to an issue or closes it. */
export function withoutReferences(text: string): string {
  return withoutMentions(text).replace(
    /(#|!|\bGH-|\/(?:issues|pulls?)\/)(?=\d)/gi,
    `$1${INVISIBLE_BREAK}`,
  );
}

/** Escapes text so that it cannot become markup or leave its table cell. */
export function escapeMarkdown(text: string): string {
  return oneLine(text, 300).replace(/[\\`*_[\]<>|&$~]/g, "\\$&");
}

export function inlineCode(text: string): string {
  return `\`${oneLine(text).replace(/[`|]/g, "'")}\``;
}
