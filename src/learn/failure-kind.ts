// Classifies a failure from its output, with ordered regular expressions and no model.

import type { Findings } from "../attempt/findings.ts";
import type { StopReason } from "../attempt/stop.ts";
import type { Refusal } from "../attempt/workflow.ts";
import { KIB, paragraphs, withoutControls } from "../system/text.ts";
import { excerptOf, failures, resultInWords } from "../verify/checks.ts";

const FAILURE_KINDS = [
  "timeout",
  "app_startup",
  "browser_disconnect",
  "hook_failure",
  "element_not_found",
  "assertion_failure",
  "compile_error",
  "lint_error",
  "runtime_error",
  "tampering",
  "missing_test",
  "review_refused",
  "plan_refused",
  "unverified",
  "secret",
  "scope",
  "not_better",
  "no_output",
  "infrastructure",
  "unknown_failure",
] as const;

export type FailureClass = (typeof FAILURE_KINDS)[number];

/**
 * The first rule that matches decides, so a cause comes before its symptoms: code that does not
 * compile also fails its tests, and a wait for a missing element also times out.
 */
const RULES: [FailureClass, RegExp[]][] = [
  ["tampering", [/Protected files were changed|The test guard found that/]],
  [
    "infrastructure",
    [
      /\b(ENOSPC|EDQUOT|ENOMEM|EMFILE|EAI_AGAIN|ENOTFOUND|ENETUNREACH)\b/,
      /no space left on device|could not resolve host|temporary failure in name resolution/i,
      /ERR_INTERNET_DISCONNECTED|ERR_NAME_NOT_RESOLVED|executable doesn't exist/i,
      /\b(rate|usage) limit (exceeded|reached)|\b429 Too Many Requests/i,
      /sh: (line )?(\d+: )?[\w.-]+: (command )?not found$/m,
    ],
  ],
  [
    "compile_error",
    [
      /\berror (TS|CS)\d+:|\berror\[E\d+\]|\.(c|cc|cpp|h|java):\d+(:\d+)?: (fatal )?error:/,
      // JSON.parse throws a SyntaxError too, but at run time.
      /\b(Syntax|Indentation|Tab)Error( \[\w+\])?: (?!.{0,200}JSON)/,
      /ERR_MODULE_NOT_FOUND|Cannot find (module|package) '|\b(ModuleNotFound|Import)Error: /,
      /\[build failed\]|could not compile|compilation (failed|error)|failed to compile/i,
    ],
  ],
  [
    "browser_disconnect",
    [
      /\b(browser|target) (has been |was |has )?(closed|disconnected|crashed)|page crashed/i,
      /invalid session id|chrome not reachable/i,
    ],
  ],
  [
    "app_startup",
    [
      /EADDRINUSE|ECONNREFUSED|ERR_CONNECTION_REFUSED|address already in use|connection refused/i,
      /\b(app|application|server) (failed to|did not|could not) start|config\.webServer/i,
      /The app ended with exit code|The probe did not pass within|before the app was started/,
    ],
  ],
  [
    "hook_failure",
    [
      /failureType: 'hookFailed'|ERROR at (setup|teardown) of |\bat TestHook\./,
      /"(before|after) (all|each)" hook|\b(before|after)(All|Each)"? hook/i,
      /\bhooks? (failed|refused|timed out)/i,
    ],
  ],
  [
    "element_not_found",
    [
      /waiting for (locator\(|getBy\w+\(|selector)/i,
      /(failed|unable) to (find|locate) (an )?element|element(\(s\))? not found/i,
      /no such element|NoSuchElement|no (element|node) found for selector|Expected to find element/i,
    ],
  ],
  [
    "timeout",
    [/\btimed out\b|\btimeout (of )?(\d+ ?m?s )?exceeded|exceeded timeout|deadline exceeded/i],
  ],
  [
    "assertion_failure",
    [
      /AssertionError|ERR_ASSERTION|\bassertion (`.{0,80}` )?failed/i,
      /^E +(assert |Failed: )|^FAILED \S+ - (assert |Failed: )|^ *--- FAIL: /m,
      /\bexpect\(\w+\)\.|\b[Ee]xpected .{1,200} (to (be|equal|contain|have|match)|but got)\b/,
    ],
  ],
  // These come after assertion failures, since a test's message may merely mention such a name.
  ["timeout", [/\bTimeout(Error|Expired|Exception)\b|\bETIMEDOUT\b/]],
  [
    "lint_error",
    [
      /\blint\/\w+\/\w+| (format|assist\/\S+) +(FIXABLE +)?━/,
      /✖ \d+ problems? \(\d+ errors?|^ +\d+:\d+ +error +\S/m,
      /\.py:\d+:\d+: [A-Z]{1,4}\d{3,4}\b|Code style issues found|would reformat|\blint(ing)? (error|failed)/i,
    ],
  ],
  [
    "runtime_error",
    [
      /\b(Type|Reference|Range|Syntax|Key|Index|Value|Name|Attribute|Runtime|ZeroDivision)Error\b/,
      /Traceback \(most recent call last\)|^panic: |panicked at|Segmentation fault/m,
    ],
  ],
];

/** Lines that quote the project's code or data. They may mention an error without being one. */
const QUOTATIONS = [
  /^\s*(✔|✓|✖ (?!\d+ problem)|▶|(not )?ok \d+ |# Subtest: )/, // the names of tests
  /^\s*(E +)?(\+ |- ['"]|(expected|actual|received): )/i, // the values that a test compared
  /^[\s>]*(\d+ +){1,2}[│|]/, // numbered source
];

/** pytest shows a failing test's source, from its `def` to the first line of the error. */
const PYTEST_SOURCE = /^ {4}(async )?def .*\n(([ >].*)?\n){1,200}(?=E )/gm;

export function classifyFailure(text: string): FailureClass {
  const said = withoutControls(text)
    .replace(PYTEST_SOURCE, "")
    .split("\n")
    .filter((line) => !QUOTATIONS.some((quotation) => quotation.test(line)))
    .join("\n");
  const rule = RULES.find(([, patterns]) => patterns.some((pattern) => pattern.test(said)));
  return rule?.[0] ?? "unknown_failure";
}

/**
 * Maps a refusal or stop reason to a class. Undefined means that the output decides. `tests_bent`
 * is the stored name for weakened tests.
 */
const CLASS_OF_CATEGORY: Record<Refusal["category"] | StopReason, FailureClass | undefined> = {
  checks_failed: undefined,
  tampering: "tampering",
  tests_bent: "tampering",
  not_red: "missing_test",
  review_refused: "review_refused",
  unsupported_claim: "review_refused",
  unverified: "unverified",
  secret: "secret",
  commit_refused: "hook_failure",
  plan_refused: "plan_refused",
  scope: "scope",
  not_better: "not_better",
  timeout: "timeout",
  too_large: "no_output",
  no_output: "no_output",
  no_progress: "no_output",

  // A conflict between parallel jobs comes from timing, not from bad work.
  conflict: "infrastructure",
  agent_failed: "infrastructure",
  needs_person: "infrastructure",
  budget: "infrastructure",
  usage_limit: "infrastructure",
  max_iterations: "infrastructure",
  stopped: "infrastructure",
  interrupted: "infrastructure",

  completed: undefined,
  completed_unverified: undefined,
};

const KNOWN_CATEGORIES = new Map<string, FailureClass | undefined>([
  ...FAILURE_KINDS.map((kind) => [kind, kind] as const),
  ...Object.entries(CLASS_OF_CATEGORY),
]);

/** `category` is the event's. `text` is the failed checks' output, or else the refusal's reason. */
export function classOfAttempt(attempt: {
  category?: string | undefined;
  text: string;
}): FailureClass {
  return KNOWN_CATEGORIES.get(attempt.category ?? "") ?? classifyFailure(attempt.text);
}

const OUTPUT_CLASSIFIED = 256 * KIB;

/** A failed check's output says more than the refusal's sentence, which only names the check. */
export function classOfFault(
  { category, reason }: { category: string; reason: string },
  { checks }: Findings,
): FailureClass {
  // The reason names only the checks that caused the refusal, not those allowed to fail.
  const outputs = failures(checks)
    .filter(({ check }) => reason.includes(check.name))
    .map((failed) => `${resultInWords(failed)}\n${excerptOf(failed, OUTPUT_CLASSIFIED)}`);
  return classOfAttempt({ category, text: paragraphs(...outputs, reason) });
}

/** Whether the machine or the provider is at fault, so that there is nothing to learn. */
export function isInfrastructure(failureClass: string): boolean {
  return failureClass === "infrastructure" || failureClass === "browser_disconnect";
}
