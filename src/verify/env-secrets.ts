// The secrets in a project's .env files. Most have no well-known shape, so a scan can only find
// them by knowing their values.

import { basename, join, resolve } from "node:path";
import { parse } from "dotenv";
import { errorCode } from "../system/errors.ts";
import { isFile, listFolder } from "../system/files.ts";
import { gitList } from "../system/git.ts";
import { isSecretName, SHORTEST_SECRET } from "../system/redact.ts";
import { MIB, readClipped } from "../system/text.ts";

export interface EnvFile {
  /** Relative to the project's root. */
  path: string;
  variables: Record<string, string>;
  /** The values that are secret wherever they turn up, each with the name of its variable. */
  secrets: Map<string, string>;
}

const ENV_FILE = /^\.env($|[._-]|rc$)/;
const TEMPLATE = /[._-](example|sample|template|dist|defaults?|schema)\b/i;
/** By convention these are never committed, whatever .gitignore says. */
const ALWAYS_PRIVATE = /^\.env$|\.local$/;

const CREDENTIAL_NAME = /(^|_)(PWD?|AUTH|SALT|PEPPER)$/i;
/** Names such as TOKEN_URL or KEY_FILE, whose value describes a secret without being one. */
const DESCRIBING_NAME =
  /_(URL|URI|HOST|ENDPOINT|PATH|FILE|DIR|NAME|HEADER|PREFIX|TYPE|ALGORITHM|TTL|EXPIR\w+)$/i;
const PUBLIC_NAME = /PUBLIC|PUBLISHABLE|_(ID|SHA|COMMIT|ADDRESS)$/i;

const COMMON_VALUE =
  /^([\d.:]{0,15}|true|false|yes|no|on|off|null|none|(en|dis)abled|dev(elopment)?|prod(uction)?|staging|test(ing)?|local|debug|info|warn|error|default|root|admin|user|secret|password|postgres(ql)?|mysql|redis|minioadmin|(\w+:\/\/)?(localhost|127\.0\.0\.1)(:\d+)?\/?)$/i;
const PLACEHOLDER =
  /change[-_ ]?(me|this|it)|replace[-_ ]?me|(^|[-_])your[-_ ]|placeholder|dummy|^example|xxxx|^<.*>$|^\$\{.+\}$|^\$[A-Z_]+$/i;

/**
 * The project's .env files that git does not track, wherever in the repository they are.
 * `committing` are the paths about to be committed: a new .env.test among them is no private file.
 */
export async function privateEnvFiles(root: string, committing: string[] = []): Promise<EnvFile[]> {
  const untracked = (...flags: string[]): Promise<string[]> =>
    gitList(["ls-files", "-z", "--others", "--exclude-standard", ...flags, "--", ":/"], {
      cwd: root,
    });
  // With --directory, git names an ignored folder such as node_modules without walking it.
  const [excluded, others] = await Promise.all([
    untracked("--ignored", "--directory"),
    untracked(),
  ]);
  const ignored = excluded.flatMap((path) =>
    path.endsWith("/") ? namesIn(resolve(root, path)).map((name) => join(path, name)) : path,
  );
  const changed = new Set(committing);
  const notIgnored = others.filter(
    (path) => !changed.has(path) || ALWAYS_PRIVATE.test(basename(path)),
  );
  return [...new Set([...ignored, ...notIgnored])]
    .filter((path) => ENV_FILE.test(basename(path)) && !isEnvTemplate(path))
    .flatMap((path) => unlessForbidden(() => readEnvFile(root, path)) ?? []);
}

/** Matches files such as .env.example, which are meant to be committed. */
export function isEnvTemplate(path: string): boolean {
  return /env/i.test(basename(path)) && TEMPLATE.test(basename(path));
}

/** Whether the text sets all of the file's variables, to the same values. */
export function isCopyOf({ variables }: EnvFile, text: string): boolean {
  const entries = Object.entries(variables);
  if (entries.length === 0 || !entries.every(([name]) => text.includes(name))) return false;
  const copied = parse(text);
  return entries.every(([name, value]) => copied[name] === value);
}

/** False for what every project has, such as `true`, a port, `localhost` or `change-me`. */
export function isDistinctive(value: string): boolean {
  return !COMMON_VALUE.test(value) && !PLACEHOLDER.test(value);
}

function readEnvFile(root: string, path: string): EnvFile | undefined {
  if (!isFile(resolve(root, path))) return undefined; // a Python environment may be called .env
  const text = readClipped(resolve(root, path), MIB);
  const variables = parse(text);
  // People switch between two passwords by commenting one out.
  const commentedOut = (text.match(/(?<=^[ \t]*#+).*=.*/gm) ?? []).map((line) => parse(line));
  const secrets = [variables, ...commentedOut]
    .flatMap((each) => Object.entries(each))
    .flatMap(([name, value]) => secretsOf(name, value).map((secret) => [secret, name] as const));
  return { path, variables, secrets: new Map(secrets) };
}

/** The parts of a value that must not be committed, in each way that code might spell them. */
function secretsOf(name: string, value: string): string[] {
  const isCredential =
    (isSecretName(name) || CREDENTIAL_NAME.test(name)) && !DESCRIBING_NAME.test(name);
  const [login = "", password = ""] = /(?<=:\/\/)[^\s/:@]*:([^\s/]+)@/.exec(value) ?? [];
  const parts = [
    // A short password alone would match by chance, but not with its user's name before it.
    ...(isDistinctive(password) ? [password, login] : []),
    ...(PUBLIC_NAME.test(name) ? [] : [...(isCredential ? [value] : []), ...randomRunsIn(value)]),
  ];
  return parts
    .filter((part) => part.length >= SHORTEST_SECRET && isDistinctive(part))
    .flatMap((part) => [part, JSON.stringify(part).slice(1, -1), encodeURIComponent(part)]);
}

/** Long runs in which letters and digits alternate, such as the token in a webhook's URL. */
function randomRunsIn(value: string): string[] {
  return (value.match(/[A-Za-z\d]{20,}/g) ?? []).filter(
    (run) => (run.match(/\d[A-Za-z]/g) ?? []).length >= 2,
  );
}

function namesIn(folder: string): string[] {
  return unlessForbidden(() => listFolder(folder)) ?? [];
}

/** Skips unreadable files, which the agent could not have copied either. */
function unlessForbidden<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (["EACCES", "EPERM"].includes(errorCode(error) ?? "")) return undefined;
    throw error;
  }
}
