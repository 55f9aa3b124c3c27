import { readFileSync } from "node:fs";
import {
  type Document,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  parseDocument,
  type Tags,
  visit,
} from "yaml";
import { decodeText, encodeText, type TextFormat } from "../../system/encoding.ts";
import { errorMessage, InputError, type Place } from "../../system/errors.ts";
import { MIB, sizeOf } from "../../system/text.ts";

export type KeyPath = readonly PropertyKey[];

const SIZE_LIMIT = MIB;
const ALIAS_LIMIT = 100;
const QUOTE_IT = "Put the value in quotes if it holds characters such as : # ! * [ or {.";

/** A YAML file that a user writes. It can be edited, keeping comments, order and encoding. */
export class YamlFile {
  /** How messages name the file. */
  readonly name: string;
  readonly document: Document;
  private readonly format: TextFormat;
  private readonly lines = new LineCounter();

  static read(path: string, name: string): YamlFile {
    if (sizeOf(path) > SIZE_LIMIT) {
      const remedy = "Keep settings short: long text belongs in current.md.";
      throw new InputError("the file is larger than 1 MiB", remedy, { file: name });
    }
    return YamlFile.from(readFileSync(path), name);
  }

  static from(bytes: Buffer, name: string): YamlFile {
    return new YamlFile(decodeText(bytes), name);
  }

  /** For a caller that edits the text itself: the nodes' ranges are offsets into it. */
  static exactly(text: string, name: string): YamlFile {
    return new YamlFile({ text, format: { encoding: "utf-8", bom: false, newline: "\n" } }, name);
  }

  private constructor({ text, format }: { text: string; format: TextFormat }, name: string) {
    this.name = name;
    this.format = format;
    this.document = parseDocument(text, {
      lineCounter: this.lines,
      prettyErrors: false,
      intAsBigInt: true,
      merge: true,
      customTags: (tags) => tags.map(keepingSpelling),
    });
    const [error] = [...this.document.errors, ...this.document.warnings];
    if (error) throw this.malformed(error.message, error.pos[0], remedyFor(error.code, text));
    this.refuseSurprises();
  }

  /**
   * The content, with each scalar as it was spelled: `id: 007` gives "007". Empty keys give null.
   */
  values(): unknown {
    const spelled = this.document.clone();
    visit(spelled, {
      Scalar(role, node) {
        if (role !== "key" && node.value !== null) node.value = node.source ?? String(node.value);
      },
    });
    try {
      return spelled.toJS({ maxAliasCount: ALIAS_LIMIT });
    } catch (error) {
      const remedy = "Write the values out, instead of nesting aliases.";
      throw this.malformed(errorMessage(error), this.firstAliasOffset(), remedy);
    }
  }

  /** The line of the key, or of the nearest thing above it that the file has. */
  placeOf(path: KeyPath): Place {
    let node: unknown = this.document.contents;
    let offset = isNode(node) ? node.range?.[0] : 0;
    for (const key of path) {
      const pair = isMap(node) ? node.items.find((item) => String(item.key) === key) : undefined;
      const item = isSeq(node) ? node.items[Number(key)] : undefined;
      const marker = pair?.key ?? item;
      if (!isNode(marker)) break;
      offset = marker.range?.[0];
      node = pair ? pair.value : item;
    }
    return this.placeAt(offset ?? 0);
  }

  /** Sets top-level keys. Undefined removes one. */
  set(changes: object): void {
    for (const [key, value] of Object.entries(changes)) {
      if (value === undefined) this.document.delete(key);
      else this.document.set(key, value);
    }
  }

  toBytes(): Buffer {
    const style = { lineWidth: 0, flowCollectionPadding: false, commentString };
    return encodeText(this.document.toString(style), this.format);
  }

  /** Rejects unquoted values that start with * or !, which YAML reads as an alias or a tag. */
  private refuseSurprises(): void {
    visit(this.document, {
      Alias: (_role, node, ancestors) => {
        const target = node.resolve(this.document);
        if (target && !ancestors.includes(target)) return;
        const cause = `"*${node.source}" is read as an alias, and names no anchor before it`;
        throw this.malformed(cause, node.range?.[0], QUOTE_IT);
      },
      Value: (_role, node) => {
        if (!isScalar(node) || node.tag !== "!") return;
        throw this.malformed('YAML drops the "!" before this value', node.range?.[0], QUOTE_IT);
      },
    });
  }

  private firstAliasOffset(): number | undefined {
    let offset: number | undefined;
    visit(this.document, {
      Alias(_role, node) {
        offset = node.range?.[0];
        return visit.BREAK;
      },
    });
    return offset;
  }

  private placeAt(offset: number): Place {
    return { file: this.name, line: this.lines.linePos(offset).line || 1 };
  }

  private malformed(cause: string, offset: number | undefined, remedy: string): InputError {
    return new InputError(`malformed YAML: ${cause}`, remedy, this.placeAt(offset ?? 0));
  }
}

/**
 * The yaml library's default treats U+2028 as a line end, which moves comment text into a value.
 */
function commentString(comment: string): string {
  return comment.replace(/[^\n]+/g, (line) => (line === " " ? "#" : `#${line}`));
}

/** Left alone, the library would write `id: 007` back as 7, and `model: 3e4` as 3e+4. */
function keepingSpelling(tag: Tags[number]): Tags[number] {
  if (typeof tag === "string" || tag.collection || !/:(int|float)$/.test(tag.tag)) return tag;
  const { stringify } = tag;
  return {
    ...tag,
    stringify: (node, ...rest) =>
      node.source && Number(node.source) === Number(node.value)
        ? node.source
        : (stringify?.(node, ...rest) ?? String(node.value)),
  };
}

function remedyFor(code: string, text: string): string {
  if (/^<{7} /m.test(text)) return "Resolve the merge conflict in this file.";
  if (/^```/m.test(text)) return "Remove the ``` lines: they belong to Markdown, not to YAML.";
  if (/(^|[:-])\u00a0/m.test(text)) {
    return "Replace the no-break spaces, as copied from a web page, with plain ones.";
  }
  if (code === "TAB_AS_INDENT") return "Indent with spaces, not tabs.";
  if (code === "DUPLICATE_KEY") return "Keep one of the two keys.";
  if (code === "MULTIPLE_DOCS") return 'Remove the "---" line: the file holds one document.';
  return `Check the indentation and brackets around this line. ${QUOTE_IT}`;
}
