import type { Finder } from "../finder.ts";
import { isComment, linesOf, sourceFiles } from "./evidence/code.ts";
import { specItems } from "./evidence/spec.ts";
import { CONFIDENCE, WEIGHT } from "./scores.ts";

/** Finds components that the spec names, but that no source file defines or imports. */
export const components: Finder = {
  name: "components",
  targetMs: 10_000,
  limitMs: 60_000,
  async *find(search) {
    let missing = specItems(search, "component").filter(({ isPlanned }) => !isPlanned);
    for await (const file of sourceFiles(search)) {
      if (missing.length === 0) return;
      const code = [file.path, ...linesOf(file).filter((line) => !isComment(line))].join("\n");
      missing = missing.filter(({ name }) => !anySpellingOf(name).test(code));
    }
    for (const { name, where } of missing) {
      yield {
        key: `component:${name}`,
        title: `Add the ${name} component`,
        detail: `The spec names the component ${name}, but no source file defines, imports or uses it.`,
        where,
        isOutside: false,
        weight: WEIGHT.usersHitIt,
        confidence: CONFIDENCE.strong,
      };
    }
  },
};

/** PriceTag is also price-tag.vue, price_tag and PriceTagComponent. */
function anySpellingOf(name: string): RegExp {
  const words = name.split(/(?=[A-Z])/).join("[-_]?");
  return new RegExp(`(?<![a-z0-9])${words}(component)?(?![a-z0-9])`, "i");
}
