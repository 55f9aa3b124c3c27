// Recognises secrets by a hash of them, so that they need not be stored. No library looks for a
// string that it is not given; this is the Rabin-Karp search, with the hash as the only input.

import { createHash } from "node:crypto";

export interface Fingerprint {
  length: number;
  /** A few bits of the rolling hash, which rule out nearly every place in a text. */
  hint: number;
  sha256: string;
}

const BASE = 16_777_619;
const hintOf = (rolling: number): number => rolling >>> 16;
const digest = (text: string): string =>
  createHash("sha256").update(`trackloop:${text}`).digest("hex");

export function fingerprintOf(secret: string): Fingerprint {
  let rolling = 0;
  for (let at = 0; at < secret.length; at++)
    rolling = (Math.imul(rolling, BASE) + secret.charCodeAt(at)) | 0;
  return { length: secret.length, hint: hintOf(rolling), sha256: digest(secret) };
}

/** The secret, if the text holds it. */
export function findByFingerprint(
  text: string,
  { length, hint, sha256 }: Fingerprint,
): string | undefined {
  if (text.length < length) return undefined;
  let [rolling, leaving] = [0, 1];
  for (let at = 0; at < length; at++) leaving = Math.imul(leaving, BASE);
  for (let at = 0; at < text.length; at++) {
    rolling = (Math.imul(rolling, BASE) + text.charCodeAt(at)) | 0;
    if (at >= length) rolling = (rolling - Math.imul(leaving, text.charCodeAt(at - length))) | 0;
    if (at + 1 < length || hintOf(rolling) !== hint) continue;
    const found = text.slice(at + 1 - length, at + 1);
    if (digest(found) === sha256) return found;
  }
  return undefined;
}
