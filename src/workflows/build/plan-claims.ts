// Finds the sentences of a plan that state a fact about a file or a package, and checks each.

import { join, resolve } from "node:path";
import { isFolder, lstatIfPresent } from "../../system/files.ts";
import { literalPattern } from "../../system/literal-pattern.ts";
import { findProgram } from "../../system/shell.ts";
import { MIB, readClipped } from "../../system/text.ts";

const MANIFESTS = [
  "package.json",
  "requirements.txt",
  "pyproject.toml",
  "go.mod",
  "Cargo.toml",
  "Gemfile",
];

/** A word with a slash or an extension. */
const PATH = String.raw`\x60?((?:[\w.@-]+/)+[\w.-]*\w|[\w-]{2,}(?:\.[\w-]+)*\.[a-z]{1,4})\b\x60?`;
const PACKAGE = String.raw`\x60?(@?[\w./-]*\w)\x60?`;
const PRESENT = "(?:installed|a dependency|in package\\.json)";

interface Claim {
  wording: RegExp;
  /** What is true instead, if the claim is false. */
  refute(subject: string, root: string): string | false;
}

const exists = (path: string, root: string): boolean =>
  lstatIfPresent(resolve(root, path)) !== undefined;

/** "Node.js" and "I/O" look like paths, but are not. */
const isPath = (subject: string): boolean => !/^[A-Z]\w*\.js$|^\w\/\w$/.test(subject);

function isListed(name: string, root: string): boolean {
  const word = new RegExp(`(?<![\\w./@-])${literalPattern(name)}(?![\\w/-])`, "i");
  return MANIFESTS.some((file) => word.test(readClipped(join(root, file), MIB)));
}

const CLAIMS: Claim[] = [
  {
    wording: new RegExp(
      String.raw`\bexisting (?:file |module )?${PATH}|${PATH},? (?:which )?(?:already )?exists\b`,
      "gi",
    ),
    refute: (path, root) => isPath(path) && !exists(path, root) && `${path} does not exist`,
  },
  {
    wording: new RegExp(
      String.raw`\bnew (?:file|module) ${PATH}|${PATH},? (?:which )?does not (?:yet )?exist\b`,
      "gi",
    ),
    refute: (path, root) => exists(path, root) && `${path} exists already`,
  },
  {
    wording: new RegExp(
      String.raw`${PACKAGE},? (?:which )?is already ${PRESENT}|\bexisting dependency (?:on )?${PACKAGE}`,
      "gi",
    ),
    refute: (name, root) =>
      !isListed(name, root) &&
      !isFolder(join(root, "node_modules", name)) &&
      !findProgram(name, root) &&
      `no manifest lists ${name}`,
  },
  {
    wording: new RegExp(
      String.raw`${PACKAGE},? (?:which )?is not (?:yet )?${PRESENT}|\bnew dependency (?:on )?${PACKAGE}`,
      "gi",
    ),
    refute: (name, root) => isListed(name, root) && `a manifest lists ${name} already`,
  },
];

/** For each false claim in the text: what it says, and what is true. */
export function falseClaimsIn(text: string, root: string): string[] {
  return CLAIMS.flatMap(({ wording, refute }) =>
    [...text.matchAll(wording)].flatMap(([said, first, second]) => {
      const subject = first ?? second ?? "";
      const truth = !/^(it|this|that|what|which)$/i.test(subject) && refute(subject, root);
      return truth ? `it says "${said}", but ${truth}` : [];
    }),
  );
}
