// beads' issues.jsonl: one issue on each line, done when it is `closed`.

import { isMapping } from "../../store/settings/tidy.ts";
import { hashOf } from "../../system/hash.ts";
import { paragraphs } from "../../system/text.ts";
import type { Format } from "../format.ts";
import { stateFrom, statusFrom } from "../status.ts";
import { type Entry, textIn } from "../syntax/data.ts";
import { type ParsedTask, priorityFrom } from "../task.ts";
import { entriesAt } from "./entries.ts";
import { itemsIn } from "./fields.ts";

export const beads: Format = ({ data: file, isChosen }) => {
  if (!file?.isLines || !Array.isArray(file.value)) return undefined;
  const isIssue = (entry: unknown): boolean =>
    isMapping(entry) &&
    ("issue_type" in entry || entry.status === "open" || entry.status === "closed");
  const entries = (isChosen || file.value.some(isIssue)) && entriesAt(file, []);
  if (!entries) return undefined;

  const issues = new Map(entries.map(({ entry }) => [textIn(entry, "id"), entry]));
  const children = new Map<string | undefined, string[]>();
  for (const [id = "", entry] of issues) {
    for (const parent of linksOf(entry, "parent-child")) {
      children.set(parent, [...(children.get(parent) ?? []), id]);
    }
  }
  // An epic is never worked, so waiting for one means waiting for its children.
  const workIn = (id: string): string[] =>
    issues.get(id)?.issue_type === "epic" ? (children.get(id) ?? []) : [id];

  // The lines are sorted by a random id, so among equals the oldest goes first.
  const oldestFirst = entries.toSorted((a, b) => createdAt(a.entry) - createdAt(b.entry));
  const ranks = new Map(oldestFirst.map(({ entry }, at) => [entry, at / entries.length]));

  const found = entries.map(({ entry, path }): ParsedTask => {
    const ownId = textIn(entry, "id");
    const parents = linksOf(entry, "parent-child")
      .map((id) => issues.get(id))
      .filter((parent) => parent !== undefined);
    const blockers = [entry, ...parents].flatMap((each) => linksOf(each, "blocks"));
    const state = stateFrom(statusFrom(entry.status));
    const isOpenEpic = entry.issue_type === "epic" && !state.done;
    return {
      ownId,
      title: textIn(entry, "title") ?? "",
      ...(isOpenEpic ? { dropped: "it is an epic" } : state),
      description: paragraphs(
        ...["description", "design", "notes"].map((key) => textIn(entry, key)),
      ),
      context: () =>
        paragraphs(
          ...parents.flatMap((each) => [textIn(each, "title"), textIn(each, "description")]),
        ),
      criteria: itemsIn(textIn(entry, "acceptance_criteria")?.split("\n") ?? []),
      mentions: [...blockers.flatMap(workIn), ...(children.get(ownId) ?? [])],
      priority: (priorityFrom(entry.priority) ?? 2) + (ranks.get(entry) ?? 0),
      line: file.lineOf(path),
      tick: () => [file.set(path, "status", "closed")],
    };
  });
  return {
    found,
    append({ title, description = "", criteria = [] }) {
      const prefix = found.at(-1)?.ownId?.replace(/-[^-]*$/, "") ?? "bd";
      const now = new Date().toISOString();
      return file.push([], {
        id: `${prefix}-${hashOf(title).slice(0, 6)}`,
        ...{
          title,
          description,
          acceptance_criteria: criteria.map((text) => `- ${text}`).join("\n"),
        },
        ...{ status: "open", priority: 2, issue_type: "task", created_at: now, updated_at: now },
      });
    },
  };
};

function createdAt(entry: Entry): number {
  return Date.parse(textIn(entry, "created_at") ?? "") || 0;
}

function linksOf({ dependencies }: Entry, type: "blocks" | "parent-child"): string[] {
  const links = Array.isArray(dependencies) ? dependencies.filter(isMapping) : [];
  return links.flatMap((link) => (link.type === type && textIn(link, "depends_on_id")) || []);
}
