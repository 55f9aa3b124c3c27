import { type Change, pathsOf } from "../../workspace/change.ts";
import type { GitWorkspace } from "../../workspace/git-workspace.ts";
import { type Caller, withCallers } from "./callers.ts";
import { Codebase } from "./codebase.ts";
import { differences } from "./compare.ts";
import type { Language } from "./language.ts";
import { go } from "./languages/go.ts";
import { javascript } from "./languages/javascript/javascript.ts";
import { python } from "./languages/python.ts";
import { rust } from "./languages/rust.ts";
import { Tree } from "./tree.ts";

/** TypeScript and JavaScript are one entry, since each imports the other. */
const LANGUAGES: Language[] = [javascript, python, go, rust];

export interface ChangedSignature {
  file: string;
  /** As an importer knows it: `total`, `Cart.add`, `Cart` for its constructor, or `default`. */
  name: string;
  before: string;
  /** Absent when it was removed, renamed or made private. */
  after?: string;
  /** The callers in other files, as of the later snapshot. */
  callers: Caller[];
}

/** The public signatures that these changes altered or removed, and who calls them. */
export async function changedSignatures(
  workspace: GitWorkspace,
  span: { from: string; to: string },
  changes: Change[],
): Promise<ChangedSignature[]> {
  const languages = LANGUAGES.filter(({ extensions }) =>
    changes.some(({ path, before }) => before && extensions.test(path)),
  );
  if (languages.length === 0) return [];

  const deleted = pathsOf(changes.filter(({ after }) => !after));
  const [oldTree, tree] = await Promise.all([
    Tree.open(workspace, span.from, []),
    Tree.open(workspace, span.to, deleted),
  ]);
  const found: ChangedSignature[] = [];
  for (const language of languages) {
    const files = tree.ownFiles(pathsOf(changes)).filter((file) => language.extensions.test(file));
    const old = new Codebase(oldTree, language, await language.open(oldTree));
    const now = new Codebase(tree, language, await language.open(tree));
    const changed = await withCallers(await differences(old, now, files), now);
    for (const { file, address, before, after, callers } of changed) {
      const name = address.names.join(".") || "default";
      found.push({ file: tree.pathOf(file), name, before, ...(after && { after }), callers });
    }
  }
  return found;
}
