// Prints the events of a run, as lines of text or as JSON.

import { formatShortEstimate, totalTokens } from "../../agents/usage.ts";
import type { Emit, RunEvent } from "../../attempt/events.ts";
import { formatDuration, formatTime } from "../../system/duration.ts";
import { counted, oneLine, shortList } from "../../system/text.ts";
import { SANDBOX_HINT } from "../../verify/checks.ts";
import type { LiveView } from "./live.ts";
import { indented, printEvent, printProgress, type Tone } from "./print.ts";

type Line = [text: string, tone?: Tone];

const CHECK_OUTPUT_LINES = 6;
const SAYS_WHAT_FAILED = /^\s*(not ok|✖|✗|FAIL.|--- FAIL|\w*Error\b|panic:|\S+\.go:\d+:)/;

export interface OutputOptions {
  json?: boolean;
  quiet?: boolean;
  /** Marks this run's lines when several tracks run at once. */
  label?: string | undefined;
}

/** Shown even with --quiet, because they report that the user's files or settings are affected. */
const ALWAYS_SHOWN = new Set<RunEvent["type"]>(["warning", "undone"]);

export function reporter({ json, quiet, label }: OutputOptions, live?: LiveView): Emit {
  if (label) {
    const emit = reporter({ json, quiet }, live);
    return (event) => emit({ ...event, lane: event.lane ? `${label} ${event.lane}` : label });
  }
  if (json) return reportAsJson;
  return (event) => {
    live?.update(event);
    // The status line shows the agent's actions, so they do not scroll the log away.
    if (live && event.type === "call.action") return;
    if (!quiet || ALWAYS_SHOWN.has(event.type)) reportPlainly(event);
  };
}

function reportAsJson(event: RunEvent): void {
  if (event.type !== "task.landed") printEvent(event);
  // The title is for the library. `--json` reports a recovered landing with a notice instead.
  else if (event.open !== undefined) printEvent({ ...event, title: undefined });
}

export function reportPlainly(event: Parameters<Emit>[0]): void {
  for (const [text, tone] of linesFor(event)) {
    printProgress(
      event.lane
        ? text.replace(/^\n/, "").replace(/^/gm, () => `[${oneLine(event.lane ?? "", 40)}] `)
        : text,
      tone,
    );
  }
}

function linesFor(event: RunEvent): Line[] {
  switch (event.type) {
    case "run.start": {
      const how = [event.model && `model ${event.model}`, event.found && "found on the PATH"]
        .filter(Boolean)
        .join(", ");
      return [
        [
          `Track ${event.track} (${event.workflow}), agent ${event.agent}${how && ` (${how})`}`,
          "strong",
        ],
      ];
    }
    case "iteration.start":
      return [
        [
          `\nIteration ${event.iteration}${event.cap ? ` of at most ${event.cap}` : ""}${event.task ? `: ${oneLine(event.title ?? "", 100)} [${oneLine(event.task, 24)}]` : ""}`,
          "strong",
        ],
      ];
    case "iteration.end":
      return [[`  ${event.counted ? "recorded" : "failed; see"} ${event.record}`, "faint"]];
    case "call.start":
      return [[`  ${event.role}: asking ${event.agent}${event.model ? ` (${event.model})` : ""}`]];
    case "call.action":
      return [[`    ${oneLine(`${event.tool} ${event.detail}`, 120)}`, "faint"]];
    case "call.end":
      return [
        [
          `  ${event.role}: ended after ${[formatDuration(event.duration_ms), ...spendInWords(event)].join(", ")}`,
        ],
      ];
    case "check.start":
      return [];
    case "check.end":
      return checkLines(event);
    case "undone":
      return [
        [`  undone, because ${event.reason}: ${shortList(event.files)}`, "warn"],
        ...(event.restore_command
          ? [[`  to bring it back: ${event.restore_command}`] satisfies Line]
          : []),
      ];
    case "outage":
      return [[indented(event.message), "warn"]];
    case "wait":
      return [
        [
          `  waiting ${formatDuration(event.duration_ms)}, ${event.stated ? "for the reset" : "to try again"} at ${formatTime(Date.parse(event.until))}`,
        ],
      ];
    case "task.landed":
      if (event.open === undefined) return []; // recovery prints its own notice
      return [
        [
          `  ✓ approved, and committed as ${event.commit.slice(0, 10)}; ${counted(event.open, "task")} left`,
          "good",
        ],
      ];
    case "phase":
      return [
        [event.number ? `[Phase ${event.number}: ${event.name}]` : `[${event.name}]`, "strong"],
      ];
    case "phase.step":
      return [
        event.skipped
          ? [`  [${event.name}] skipped: ${event.skipped}`, "faint"]
          : [`  [${event.name}]`, "strong"],
      ];
    case "sent_back":
      return [[indented(`✗ ${event.what}: ${event.reason}`), "warn"]];
    case "memory":
      return [[`  memory: ${event.what} "${oneLine(event.title, 80)}"`, "faint"]];
    case "commit":
      return [[`  ✓ committed as ${event.commit.slice(0, 10)}`, "good"]];
    case "criterion":
      return [
        [`  ${event.mark} ${event.id}: ${oneLine(event.text, 100)}`],
        [`     ${oneLine(event.evidence)}`, "faint"],
      ];
    case "task.parked":
      return [[`  parked ${event.task}: ${event.reason}`, "warn"]];
    case "claim.refused":
      return [[indented(`Not accepted. ${event.reason}`), "warn"]];
    case "notice":
      return [[event.message]];
    case "warning":
      return [[`warning: ${event.message}`, "warn"]];
  }
}

function spendInWords({ usage, cost_usd }: Extract<RunEvent, { type: "call.end" }>): string[] {
  if (!usage) return [];
  return [
    `${totalTokens(usage).toLocaleString("en-US")} tokens`,
    cost_usd === undefined ? "cost unknown" : formatShortEstimate(cost_usd),
  ];
}

function checkLines({
  name,
  passed,
  result,
  output = "",
  output_file,
}: Extract<RunEvent, { type: "check.end" }>): Line[] {
  const said =
    output && output_file ? `It is hidden from agents. Its output: ${output_file}` : output;
  const isHint = (line: string): boolean => line.startsWith(SANDBOX_HINT);
  const all = said.split("\n").filter((line) => line.trim() && !isHint(line));
  const hints = said.split("\n").filter(isHint);
  // A test runner's first and last lines are banners and totals.
  const failing = all.filter((line) => SAYS_WHAT_FAILED.test(line));
  const lines = failing.length > 0 ? failing : all;
  const half = CHECK_OUTPUT_LINES / 2;
  const shown =
    lines.length > CHECK_OUTPUT_LINES + 1
      ? [...lines.slice(0, half), "…", ...lines.slice(-half)]
      : lines;
  return [
    [`  ${passed ? "✓" : "✗"} ${name}: ${result}`, passed ? "good" : "bad"],
    ...shown.map((line): Line => [`      ${output_file ? line : oneLine(line, 160)}`, "faint"]),
    ...hints.map(
      (line): Line => [`      ${oneLine(line.slice(SANDBOX_HINT.length), 400)}`, "warn"],
    ),
  ];
}
