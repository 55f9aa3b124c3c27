import { slugOf } from "../system/slug.ts";
import type { ParsedTask, Task } from "./task.ts";

/**
 * Gives each task a unique id. A task without its own id gets a slug of its title, which stays the
 * same when other tasks are inserted.
 */
export function withIds(found: ParsedTask[]): Task[] {
  const ids = new Map<ParsedTask, string>();
  const taken = new Set<string>();
  const copies = new Map<string, number>();
  const claim = (item: ParsedTask, wanted: string): void => {
    let id = wanted;
    while (taken.has(id)) {
      copies.set(wanted, (copies.get(wanted) ?? 1) + 1);
      id = `${wanted}-${copies.get(wanted)}`;
    }
    taken.add(id);
    ids.set(item, id);
  };
  // Explicit ids are assigned first, so that a slug cannot take one of them.
  for (const item of found) if (item.ownId) claim(item, item.ownId);
  for (const item of found) if (!item.ownId) claim(item, slugOf(item.title));

  const earlier = new Set<string>();
  return found.map((item) => {
    const id = ids.get(item) ?? "";
    const mentioned = [
      ...(item.mentions ?? []).filter((other) => other !== id && taken.has(other)),
      ...(item.follows ?? []).filter((other) => earlier.has(other)),
    ];
    earlier.add(id);
    return {
      id,
      title: item.title,
      done: item.done ?? false,
      criteria: item.criteria ?? [],
      depends_on: [...(item.depends_on ?? []), ...mentioned],
      parent: (item.parent && ids.get(item.parent)) ?? null,
      description: item.description ?? "",
      coachChecks: item.coachChecks ?? [],
      priority: item.priority,
      dropped: item.dropped,
      held: item.held,
      stage: item.stage,
      isFoundation: item.isFoundation ?? false,
      isFailingTest: item.isFailingTest ?? false,
      leadsTo: item.leadsTo && ids.get(item.leadsTo),
      context: item.context ?? (() => ""),
      file: item.file,
      line: item.line,
    };
  });
}

/** The id after the highest one like "US-007" or "7". Undefined if no id has that form. */
export function nextId(found: Pick<ParsedTask, "ownId">[]): string | undefined {
  const numbered = found.flatMap(({ ownId = "" }) => {
    const [, prefix = "", digits] = /^(\D*)(\d+)$/.exec(ownId) ?? [];
    return digits ? { prefix, digits } : [];
  });
  const [highest] = numbered.sort((a, b) => Number(b.digits) - Number(a.digits));
  return (
    highest &&
    highest.prefix + String(Number(highest.digits) + 1).padStart(highest.digits.length, "0")
  );
}
