// Escapes untrusted text for Markdown, so that it cannot add a heading, checkbox, HTML or link.

import { oneLine } from "../../system/text.ts";
import { webAddress } from "../finders/clients/addresses.ts";

/** Puts outside text in a code span that the text cannot close. */
export function quoted(text: string, limit = 300): string {
  const line = oneLine(text, limit);
  const longestRun = Math.max(0, ...(line.match(/`+/g) ?? []).map((run) => run.length));
  const ticks = "`".repeat(longestRun + 1);
  return longestRun > 0 || !line ? `${ticks} ${line} ${ticks}` : `${ticks}${line}${ticks}`;
}

/** Escapes a model's text, which may repeat outside text. */
export function escaped(text: string): string {
  return oneLine(text, 2000).replace(
    /[\\`*_[\]<>#|~&$@]|:(?=\/\/)|(?<=www)\.|^[-+=]|(?<=^\d+)[.)]/gi,
    "\\$&",
  );
}

/** A link that shows where it leads. */
export function linked(place: string): string {
  const address = webAddress(place);
  return address && !/[\s<>]/.test(address) ? `<${address}>` : quoted(place);
}
