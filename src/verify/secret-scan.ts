// Finds secrets that a change would commit: well-known token formats, and values from .env files.

import { join } from "node:path";
import { isLink } from "../system/files.ts";
import { tryGit } from "../system/git.ts";
import { secretsIn } from "../system/redact.ts";
import { MIB, readClipped } from "../system/text.ts";
import { type Change, pathsOf } from "../workspace/change.ts";
import {
  type EnvFile,
  isCopyOf,
  isDistinctive,
  isEnvTemplate,
  privateEnvFiles,
} from "./env-secrets.ts";

const SCANNED_PER_FILE = 16 * MIB;

export interface SecretScan {
  /** The user's own folder, whose .env files say which values are secret. */
  projectRoot: string;
  /** The folder that has the changed files: the project itself, or its place in another checkout. */
  checkoutRoot: string;
  /** The commit before the changes. A secret that is already in this commit is not reported. */
  base: string;
  changes: Change[];
  /** Told the secrets of the .env files, if the change holds any secret. */
  onFound?(values: string[]): void;
}

type IsCommitted = (value: string) => Promise<boolean>;

/** Returns the location, such as "path:line", of each new secret, but never the secret itself. */
export async function newSecrets(scan: SecretScan): Promise<string[]> {
  const { projectRoot, checkoutRoot, base, changes } = scan;
  // Git commits a symlink's target path, not the content of the target.
  const paths = pathsOf(changes.filter(({ after }) => after)).filter(
    (path) => !isLink(join(checkoutRoot, path)),
  );
  if (paths.length === 0) return [];
  const envFiles = await privateEnvFiles(projectRoot, paths);
  const isCommitted = searchOf(checkoutRoot, base);

  const places = new Set<string>();
  for (const path of paths) {
    const text = readClipped(join(checkoutRoot, path), SCANNED_PER_FILE);
    // A template rightly shares its ordinary values with .env, so only its secrets count.
    const original = !isEnvTemplate(path) && (await copiedEnvFile(text, envFiles, isCommitted));
    if (original) {
      places.add(`${path} (a copy of ${original.path})`);
      continue;
    }
    for (const { offset, source } of await secretsInText(text, envFiles, isCommitted)) {
      const line = text.slice(0, offset).split("\n").length;
      places.add(`${path}:${line}${source ? ` (${source})` : ""}`);
    }
  }
  if (places.size > 0) scan.onFound?.(envFiles.flatMap(({ secrets }) => [...secrets.keys()]));
  return [...places];
}

/** Whether the text holds a value from the project's .env files that is not committed already. */
export async function holdsEnvSecret(projectRoot: string, text: string): Promise<boolean> {
  const envFiles = await privateEnvFiles(projectRoot);
  const found = await secretsInText(text, envFiles, searchOf(projectRoot, "HEAD"));
  return found.some(({ source }) => source);
}

/** The .env file that the text is a copy of, unless all its values are common or committed. */
async function copiedEnvFile(
  text: string,
  envFiles: EnvFile[],
  isCommitted: IsCommitted,
): Promise<EnvFile | undefined> {
  for (const file of envFiles.filter((each) => isCopyOf(each, text))) {
    for (const value of Object.values(file.variables).filter(isDistinctive)) {
      if (!(await isCommitted(value))) return file;
    }
  }
  return undefined;
}

interface Found {
  offset: number;
  /** The variable and its .env file, if that is how the secret is known. */
  source?: string;
}

async function secretsInText(
  text: string,
  envFiles: EnvFile[],
  isCommitted: IsCommitted,
): Promise<Found[]> {
  const candidates = new Map<string, Found>();
  for (const [secret, offset] of secretsIn(text)) candidates.set(secret, { offset });
  for (const { path, secrets } of envFiles) {
    for (const [secret, name] of secrets) {
      const offset = text.indexOf(secret);
      if (offset >= 0) candidates.set(secret, { offset, source: `${name} from ${path}` });
    }
  }

  const found: Found[] = [];
  for (const [secret, place] of candidates) {
    // Skip the dummy keys from vendors' documentation, and values that the repository has already.
    if (!secret.includes("EXAMPLE") && !(await isCommitted(secret))) found.push(place);
  }
  return found;
}

/** Looks values up in a commit, each only once. */
function searchOf(cwd: string, commit: string): IsCommitted {
  const answers = new Map<string, boolean>();
  return async (value) => {
    const longestLine = value
      .split("\n")
      .reduce((longest, line) => (line.length > longest.length ? line : longest));
    const args = ["grep", "-q", "--fixed-strings", "-f", "-", commit, "--", ":/"];
    const answer =
      answers.get(value) ?? (await tryGit(args, { cwd, input: longestLine })).exitCode === 0;
    answers.set(value, answer);
    return answer;
  };
}
