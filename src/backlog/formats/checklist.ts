// fix_plan.md, PRD.md, spec-kit's tasks.md: every task-list item is a task.
import { bullets } from "../../system/text.ts";
import type { Format } from "../format.ts";
import { type Checkbox, insertBlock, plainText, tickEdits } from "../syntax/markdown.ts";
import type { ParsedTask } from "../task.ts";

// "T001", "US-7" and "3.1" are ids. A short one such as "S3" is an id only if a colon follows.
const OWN_ID =
  /^[*[]{0,3}([A-Z]{1,8}-\d+(?:\.\d+)*|[A-Z]{1,3}\d{3,}[a-z]?|\d+(?:\.\d+)+|[A-Z]{1,3}\d+(?=\**:))[\]*:.)]* +(?:[-–—] +)?(.+)$/;
const DEPENDS_ON = /\bdepends on:? ([^);]+)/i;

export const checklist: Format = ({ outline }) => {
  if (!outline) return undefined;
  const { boxes, headings, lines } = outline;
  const last = boxes.findLast((box) => !box.parent);
  if (!last) return undefined;

  const found = new Map<Checkbox, ParsedTask>();
  let headingsAbove = 0;
  for (const [at, box] of boxes.entries()) {
    while ((headings[headingsAbove]?.line ?? lines.length) < box.line) headingsAbove++;
    const heading = headings[headingsAbove - 1];
    const [, ownId, title = box.text] = OWN_ID.exec(box.text) ?? [];
    // The item's remaining lines, up to its first child.
    const details = lines
      .slice(box.line + 1, Math.min(box.endLine, boxes[at + 1]?.line ?? box.endLine))
      .join("\n")
      .trimEnd();
    found.set(box, {
      ownId,
      title: title.replace(/^([^*]*)\*\*/, (whole, before) =>
        ownId && title.split("**").length === 2 ? before : whole,
      ),
      done: box.checked,
      description: [heading && `Listed under “${plainText(heading)}”.`, details]
        .filter(Boolean)
        .join("\n"),
      mentions: DEPENDS_ON.exec(box.text)?.[1]?.match(/[\w.-]*\d/g) ?? [],
      parent: box.parent && found.get(box.parent),
      line: box.line + 1,
      tick: () => tickEdits(box),
    });
  }
  return {
    format: "checklist",
    found: [...found.values()],
    append({ title, description, criteria = [] }) {
      const details = bullets([...(description ? [description] : []), ...criteria]).replace(
        /^(?=.)/gm,
        "  ",
      );
      return insertBlock(outline, last.endLine, `- [ ] ${title}\n${details}`.trimEnd());
    },
  };
};
