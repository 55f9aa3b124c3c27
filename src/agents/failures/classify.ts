// Decides why an agent call failed: a rate limit, an outage, a login problem, and so on.

import type { AgentError, FailureKind } from "../adapter.ts";
import { resetTimeIn } from "./reset-time.ts";

export interface Failure {
  kind: FailureKind;
  /** When the limit or outage ends, if the provider said so. */
  resetsAt?: number | undefined;
}

/** Whether waiting, or switching to another model, can get past this kind of failure. */
export function isTransient(kind: FailureKind): boolean {
  return kind === "limit" || kind === "overloaded" || kind === "network";
}

const anyOf = (...patterns: string[]): RegExp => new RegExp(patterns.join("|"), "i");
const httpStatus = (codes: string): string =>
  String.raw`\b(?:status|code|error|http(?:/[\d.]+)?)\w*\W{1,4}(?:${codes})\b`;

const SECRET = String.raw`\b(?:token|login|session|credentials?|api.?key)\b`;

/**
 * The first matching rule wins. The patterns are loose, because vendors often reword their errors.
 */
const RULES: [FailureKind, RegExp][] = [
  // Temporary throttling that is worded like an exhausted quota.
  [
    "overloaded",
    anyOf(
      "not your (?:usage|rate) limit",
      "temporarily (?:limit|throttl)",
      String.raw`attempt \d+ failed.*retrying`,
    ),
  ],
  [
    "credit",
    anyOf(
      "credit balance",
      "insufficient.(?:quota|credit|funds|balance)",
      "(?:out of|no) credits",
      "payment required",
      "exceeded your current quota, please check your plan and billing details\\.(?![^]*retry)",
    ),
  ],
  [
    "task",
    anyOf(
      "context.(?:window|length|limit|size|overflow|refilled)",
      "(?:prompt|input|session|request|conversation) (?:is )?too (?:long|large)(?![^]*per min)",
      "(?:turn|output|(?:maximum|input) token|model) limit",
      "token count",
      "max(?:imum)?.(?:number of |session.)?turns",
      "output token maximum|max_output_tokens",
    ),
  ],
  // Other limits that waiting cannot fix.
  ["other", anyOf("(?:recursion|memory|size|time|file) limit", "disk quota")],
  [
    "limit",
    anyOf(
      String.raw`\b(?:hit|reached|exceeded|exhausted|used up|out of|over)\b[^.\n]{0,12}\b(?:your|the|its)\b[^.\n]{0,40}\b(?:limits?|quota|allowance|capacity)\b`,
      String.raw`\b(?:usage|rate|session|weekly|daily|monthly|hourly|\d+.hour|spend\w*|plan|request|message).limits?[ _](?:has been |was |is )?(?:reached|exceeded|hit|error)`,
      String.raw`\blimit reached\b.*\breset|\bquota[ _](?:has been |was |is )?(?:exceeded|exhausted|reached)`,
      String.raw`\bhit a rate limit|\busage exceeded|\bout of (?:extra )?usage\b|rate.limited|too many requests|resource.exhausted`,
      String.raw`\btry again (?:at|on) \w+\W{1,2}\d|"rate_limit_info":\s*\{\s*"status":\s*"rejected"`,
      httpStatus("429"),
    ),
  ],
  [
    "auth",
    anyOf(
      "not (?:logged|signed) in|not authenticated",
      String.raw`\b(?:run|please)\W+(?:\w+ )?/?(?:log|sign) ?in\b|\b(?:log|sign) ?in again|\bre-?authenticate`,
      "unauthori[sz]ed|invalid_grant",
      "(?:authentication|authorization).(?:is )?(?:failed|error|required)",
      "(?:failed to|error|could not|unable to) (?:authenticat|log ?in|sign in)",
      "no auth(?:entication)? (?:type|method|information)",
      // The word for the secret may come before or after what is wrong with it.
      `${SECRET}[^.\\n]{0,30}(?:expired|revoked|(?:not|no longer) valid|is invalid|not be refreshed|refresh failed)`,
      "IneligibleTier|(?:not eligible|no longer supported) for\\s+Gemini Code Assist",
      "(?:invalid|incorrect|missing|expired)[^.\\n]{0,40}(?:api.?key|credentials|(?:access|auth|oauth|bearer|refresh).token)",
      "must specify the \\w+_KEY",
      "set an auth method",
      httpStatus("40[13]"),
    ),
  ],
  [
    "unknown_model",
    anyOf(
      String.raw`model\b[^\n]{0,80}(?:not.found|not exist|not supported)`,
      "(?:unknown|invalid|unrecognized|no such).model",
    ),
  ],
  [
    "overloaded",
    anyOf(
      "overloaded",
      "service unavailable",
      "internal server error",
      "bad gateway|gateway time.?out",
      "high demand",
      "at capacity",
      httpStatus("5(?:0[0234]|29)"),
    ),
  ],
  [
    "network",
    anyOf(
      "ECONN(?:REFUSED|RESET)|ETIMEDOUT|ENOTFOUND|EAI_AGAIN|ENETUNREACH",
      "fetch failed",
      "socket hang up",
      "(?:connection|network|request) (?:error|refused|reset|closed|timed out)",
      "could not resolve host",
      "(?:unable to|cannot|failed to) connect",
      "stream disconnected",
      "waiting for network",
      "error sending request",
    ),
  ],
];

const NOTICE =
  /^\W*(?:(?:api )?error\b|you(?:['’](?:ve|re)| have| are)\b|sorry\b|not logged in|invalid api key|failed to authenticate|oauth (?:token|session) |(?:your )?credit balance|[\w -]{0,30}(?:limit|quota)(?: has been| was)? (?:reached|exceeded|exhausted))/im;

/** Tells a vendor's error notice from an agent's reply that merely mentions a limit. */
export function readsLikeNotice(text: string, userPatterns: string[]): boolean {
  return (
    NOTICE.test(text) || /try again (?:at|in|on)\b/i.test(text) || matchesAny(text, userPatterns)
  );
}

function matchesAny(text: string, patterns: string[]): boolean {
  return patterns.some((pattern) => new RegExp(pattern, "i").test(text));
}

function kindOfStatus(status: number | undefined): FailureKind | undefined {
  if (status === 401 || status === 403) return "auth";
  if (status === 402) return "credit";
  if (status === 404) return "unknown_model";
  if (status === 429) return "limit";
  return status !== undefined && (status >= 500 || status === 408) ? "overloaded" : undefined;
}

/** `userPatterns` are the `limit_patterns` setting. */
export function kindOf(error: AgentError, userPatterns: string[] = []): FailureKind {
  const { kind, message, status, resetsAt, retried } = error;
  if (kind) return kind;
  if (resetsAt || matchesAny(message, userPatterns)) {
    return "limit";
  }
  const kindByWording = RULES.find(([, pattern]) => pattern.test(message))?.[0];
  // The wording outranks the status: providers also send 429 for an empty account, and 400 or 403
  // for an exhausted quota.
  if (kindByWording === "credit" || (kindByWording === "limit" && status !== 401))
    return kindByWording;
  if (kindByWording === "task" && status !== 429) return kindByWording;
  return kindOfStatus(status) ?? kindByWording ?? (retried ? "overloaded" : "other");
}

export function classify(
  error: AgentError,
  context: { now: number; userPatterns?: string[]; zone?: string },
): Failure {
  const { now, userPatterns, zone } = context;
  const kind = kindOf(error, userPatterns);
  if (!isTransient(kind)) return { kind };
  const { resetsAt, retryAfter, message } = error;
  const fromHeader =
    retryAfter &&
    (/^\d+$/.test(retryAfter) ? now + Number(retryAfter) * 1000 : Date.parse(retryAfter));
  return { kind, resetsAt: resetsAt || fromHeader || resetTimeIn(message, now, zone) };
}
