import { isCollection, isMap, isNode, type Node, stringify } from "yaml";
import { YamlFile } from "../../store/settings/yaml-file.ts";
import { InputError } from "../../system/errors.ts";
import { lineFinder } from "../../system/line-finder.ts";
import { MIB } from "../../system/text.ts";
import type { Edit } from "../task.ts";
import { type Data, insertion, type Path, refuseDeepBrackets, tooDeep } from "./data.ts";

const DEEP_LINE = /^(?: |[-?] ){300}/m;
/** Parsing YAML takes about a second for each MiB, and a run reads its backlog often. */
const SIZE_LIMIT = 2 * MIB;

export function readYamlData(written: string, name: string): Data {
  const text = written.replace(/\r(?!\n)/g, "\n"); // same length, so offsets stay valid
  refuseDeepBrackets(text, name);
  const deepLine = text.search(DEEP_LINE);
  if (deepLine >= 0) throw tooDeep({ file: name, line: lineFinder(text)(deepLine) });
  if (text.length > SIZE_LIMIT) {
    throw new InputError(
      "this YAML backlog is larger than 2 MiB",
      "Split it, or write it as JSON.",
      { file: name },
    );
  }
  const file = YamlFile.exactly(text, name);
  const lineAt = lineFinder(text);
  const nodeAt = (path: Path): Node | undefined => {
    const node = file.document.getIn(path, true);
    return isNode(node) ? node : undefined;
  };
  const rangeOf = (node: unknown): [number, number] =>
    isNode(node) && node.range ? [node.range[0], node.range[1]] : [0, 0];

  /** Adds `member.flow` to a collection in brackets, and otherwise `member.block` on a new line. */
  const addTo = (path: Path, member: { flow: string; block: string }): Edit => {
    const collection = nodeAt(path);
    const [start, end] = rangeOf(collection);
    if (!isCollection(collection)) {
      throw new InputError(
        "this entry is an alias, so it cannot be marked done by itself",
        "Write it out.",
        { file: name, line: lineAt(start) },
      );
    }
    if (collection.flow) {
      const inside = text.slice(0, end - 1).trimEnd();
      return insertion(inside.length, `${/[,[{]$/.test(inside) ? "" : ","} ${member.flow}`);
    }
    const lead = text.slice(text.lastIndexOf("\n", start - 1) + 1, start);
    const indent = " ".repeat(lead.search(/[^ -]|$/));
    const lastCharacter = text.slice(0, end).trimEnd().length;
    const lineEnd = lastCharacter + text.slice(lastCharacter).search(/\r?\n|$/);
    return insertion(lineEnd, `\n${member.block.trimEnd()}`.replaceAll("\n", `\n${indent}`));
  };
  return {
    value: file.values(),
    lineOf: (path) => lineAt(rangeOf(nodeAt(path))[0]),
    set(path, key, value) {
      const entry = nodeAt(path);
      const pair = isMap(entry) ? entry.items.find((item) => String(item.key) === key) : undefined;
      if (!pair) return addTo(path, { flow: `${key}: ${value}`, block: `${key}: ${value}` });
      const [start, end] = rangeOf(pair.value);
      if (start < end) return { start, end, text: quotedLike(text.slice(start, end), value) };
      const afterColon = text.indexOf(":", rangeOf(pair.key)[1]) + 1;
      return insertion(isNode(pair.value) && pair.value.anchor ? end : afterColon, ` ${value}`);
    },
    push: (path, item) =>
      addTo(path, { flow: JSON.stringify(item), block: stringify([item], { lineWidth: 0 }) }),
  };
}

function quotedLike(old: string, value: string | boolean): string {
  const quote = typeof value === "string" && /^["']/.exec(old)?.[0];
  return quote ? `${quote}${value}${quote}` : stringify(value).trimEnd();
}
