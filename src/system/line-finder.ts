import { LineCounter } from "yaml";

/** Returns a function that gives the line number of an offset in any text, YAML or not. */
export function lineFinder(text: string): (offset: number) => number {
  const lines = new LineCounter();
  lines.addNewLine(0);
  for (const { index } of text.matchAll(/\n/g)) lines.addNewLine(index + 1);
  return (offset) => lines.linePos(offset).line || 1;
}
