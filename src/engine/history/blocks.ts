import MarkdownIt from "markdown-it";
import { clip, KIB } from "../../system/text.ts";
import type { Block, Section } from "./types.ts";

const TEXT_LIMIT = 128 * KIB;

// Parses only block structure. Links, images and HTML stay plain text, since agents write this
// Markdown.
const parser = new MarkdownIt("zero").enable(["heading", "fence", "list", "table"]);

export function blocksOf(markdown: string): Block[] {
  const blocks: Block[] = [];
  const tokens = parser.parse(markdown, {});
  for (const [at, token] of tokens.entries()) {
    const last = blocks.at(-1);
    const opener = tokens[at - 1];
    const text = clip(token.content, TEXT_LIMIT);

    if (token.type === "fence") blocks.push({ type: "code", text: text.trimEnd() });
    else if (token.type === "table_open") blocks.push({ type: "table", rows: [] });
    else if (token.type === "tr_open" && last?.type === "table") last.rows.push([]);
    else if (token.type !== "inline" || !opener) continue;
    else if (opener.type === "heading_open") {
      blocks.push({ type: "heading", level: Number(opener.tag.slice(1)), text });
    } else if (opener.type !== "paragraph_open" && last?.type === "table") {
      last.rows.at(-1)?.push(text.replaceAll("\\<", "<"));
    } else if (opener.level === 0) blocks.push({ type: "paragraph", text });
    else if (last?.type === "list") last.items.push(text);
    else blocks.push({ type: "list", items: [text] });
  }
  return blocks;
}

/** Splits at the headings of one level. Blocks before the first heading are dropped. */
export function sectionsOf(blocks: Block[], level: number): Section[] {
  const sections: Section[] = [];
  for (const block of blocks) {
    if (block.type === "heading" && block.level === level) {
      sections.push({ title: block.text, blocks: [] });
    } else sections.at(-1)?.blocks.push(block);
  }
  return sections;
}

export function codeIn(section: Section | undefined): string | undefined {
  return section?.blocks.find((block) => block.type === "code")?.text;
}
