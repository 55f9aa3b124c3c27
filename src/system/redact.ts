// Removes secrets from text and streams: the values of secret-looking environment variables, and
// well-known token formats. Secret scanners cannot match a value split across a stream's chunks.

import { type Fingerprint, findByFingerprint } from "./fingerprints.ts";
import { literalPattern } from "./literal-pattern.ts";

export const REDACTED = "[redacted]";
export const SHORTEST_SECRET = 8;
const LONGEST_TOKEN = 4096;
const LONGEST_PRIVATE_KEY = 16384;

const SECRET_NAME =
  /(KEY|TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIAL)S?(_|\d|$)|(^|_)(PASS|PAT)$/i;
const HARMLESS_NAME = /^GIT_CONFIG_KEY_\d+$/;

const KEY_BEGIN = "-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----";
const KEY_END = "-----END [A-Z ]{0,20}PRIVATE KEY-----";
const TOKEN_SHAPES = [
  String.raw`sk-(?:ant|proj)-[\w-]{16,512}`,
  String.raw`sk-(?<!(?<!\\)[A-Za-z]sk-)[\w-]{20,512}`, // but not the end of "task-…"
  String.raw`[sr]k_live_\w{16,255}`,
  "gh[pousr]_[A-Za-z0-9]{30,255}",
  String.raw`github_pat_\w{22,255}`,
  String.raw`glpat-[\w-]{20,255}`,
  "(?:npm|hf)_[A-Za-z0-9]{34,255}",
  "A[KS]IA[0-9A-Z]{16}",
  String.raw`AIza[\w-]{35}`,
  String.raw`xox[abeprs]-[\w-]{10,255}`,
  String.raw`eyJ[\w-]{10,512}\.eyJ[\w-]{10,2048}\.[\w-]{10,1024}`,
  `${KEY_BEGIN}[^]{0,${LONGEST_PRIVATE_KEY}}?${KEY_END}`,
];
const UNFINISHED_KEY = new RegExp(
  `-----BEGIN[A-Z -]{0,40}$|${KEY_BEGIN}(?![^]*${KEY_END})[^]{0,${LONGEST_PRIVATE_KEY}}$`,
);

const secrets = new Set<string>();
let pattern: RegExp | undefined;

/** Whether a variable is named like a key, a token or a password. */
export function isSecretName(name: string): boolean {
  return SECRET_NAME.test(name) && !HARMLESS_NAME.test(name);
}

/** Adds the secret values of an environment to what is redacted from now on. */
export function learnSecrets(env: NodeJS.ProcessEnv): void {
  for (const [name, value] of Object.entries(env)) if (isSecretName(name)) learnSecret(value);
}

export function learnSecret(raw: string | undefined): void {
  const value = raw?.trim() ?? "";
  if (value.length < SHORTEST_SECRET || secrets.has(value)) return;
  // Also match the value as escaped in JSON or a URL, and as bytes, which is how streams are read.
  for (const spelling of [value, JSON.stringify(value).slice(1, -1), encodeURIComponent(value)]) {
    secrets.add(spelling).add(Buffer.from(spelling).toString("latin1"));
  }
  pattern = undefined;
}

/** The secrets of this process, in each spelling. */
export function knownSecrets(): string[] {
  return [...secrets];
}

/** The secrets of earlier runs, by their hash. Once one is met in a text, it is known by its value. */
const unmet = new Map<string, Fingerprint>();
const met = new Set<string>();

export function learnFingerprints(fingerprints: Fingerprint[]): void {
  for (const each of fingerprints) if (!met.has(each.sha256)) unmet.set(each.sha256, each);
}

function recogniseSecrets(text: string): void {
  for (const [sha256, fingerprint] of unmet) {
    const value = findByFingerprint(text, fingerprint);
    if (value === undefined) continue;
    learnSecret(value);
    unmet.delete(sha256);
    met.add(sha256);
  }
}

learnSecrets(process.env);

function secretPattern(): RegExp {
  if (pattern) return pattern;
  const values = [...secrets].sort((a, b) => b.length - a.length).map(literalPattern);
  pattern = new RegExp([...values, ...TOKEN_SHAPES].join("|"), "g");
  return pattern;
}

export function redact(text: string): string {
  recogniseSecrets(text);
  return text.replace(secretPattern(), REDACTED);
}

/** Redacts the password of any URL in the text. */
export function withoutPasswords(text: string): string {
  return text.replace(/(?<=:\/\/[^\s/:]*:)\S+(?=@)/g, REDACTED);
}

/** Maps each secret in the text to the offset of its first occurrence. */
export function secretsIn(text: string): Map<string, number> {
  const matches = [...text.matchAll(secretPattern())].reverse();
  return new Map(matches.map((match) => [match[0], match.index]));
}

/** JSON with every string in it redacted; the structure cannot be damaged. */
export function redactedJson(value: unknown): string {
  return JSON.stringify(value, (_key, item) => (typeof item === "string" ? redact(item) : item));
}

/**
 * Redacts a stream. It holds back only an ending that could be the start of a secret, so a value
 * split across chunks is caught. Text in and out is "latin1": one character for each byte.
 */
export class StreamRedactor {
  private held = "";

  push(chunk: string): string {
    const text = this.held + chunk;
    let cut = startOfUnfinishedSecret(text);
    let copied = 0;
    let safe = "";
    for (const match of text.matchAll(secretPattern())) {
      const end = match.index + match[0].length;
      if (end > cut) {
        cut = Math.min(cut, match.index);
        break;
      }
      safe += text.slice(copied, match.index) + REDACTED;
      copied = end;
    }
    this.held = text.slice(cut);
    return safe + text.slice(copied, cut);
  }

  end(): string {
    const rest = redact(this.held);
    this.held = "";
    return rest;
  }
}

function startOfUnfinishedSecret(text: string): number {
  let start = text.length;
  const floor = Math.max(0, text.length - LONGEST_TOKEN);
  while (start > floor && /[\w.-]/.test(text.charAt(start - 1))) start--;

  for (const secret of secrets) {
    const first = secret.charAt(0);
    let at = text.indexOf(first, text.length - secret.length + 1);
    while (at >= 0 && at < start && !secret.startsWith(text.slice(at))) {
      at = text.indexOf(first, at + 1);
    }
    if (at >= 0) start = Math.min(start, at);
  }
  return Math.min(start, UNFINISHED_KEY.exec(text)?.index ?? start);
}
