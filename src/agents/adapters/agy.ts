// Google Antigravity. Written from its users' public reports, and not tested against the real CLI.
import { dirname } from "node:path";
import { KIB } from "../../system/text.ts";
import { type Access, type Adapter, type AgentEvent, flag } from "../adapter.ts";

interface Envelope {
  status?: string;
  response?: string;
  structured_output?: unknown;
  error?: string | { message?: string };
  denied_actions?: { action?: string; display_name?: string }[];
  usage?: {
    input_tokens?: number;
    output_tokens?: number;
    thinking_tokens?: number;
    cache_read_tokens?: number;
  };
}

/** Linux caps one argument at 128 KiB. */
const LONGEST_PROMPT_ARGUMENT = 100 * KIB;

// In headless mode, agy denies every action that it would have asked about.
const ACCESS_FLAGS: Record<Access, string[]> = {
  "read-only": ["--sandbox", "--mode", "plan"],
  edit: ["--sandbox", "--mode", "accept-edits"],
  full: ["--dangerously-skip-permissions"],
};

export const agyAdapter: Adapter = {
  type: "agy",
  command: ["agy"],
  login: "Run `agy` once to log in.",
  reports: ["tokens"],
  install: "Install Google's Antigravity CLI, and run `agy` once to log in.",
  launch({ prompt, promptFile, cwd, model, access, schema, timeoutMs, userArgs }) {
    const fits = Buffer.byteLength(prompt) <= LONGEST_PROMPT_ARGUMENT && !prompt.includes("\0");
    const pointer = `Your instructions are in the file ${promptFile} . Read all of it, and follow them.`;
    return {
      args: [
        ...flag("--model", model),
        ...["--output-format", "json"],
        ...flag("--json-schema", schema && JSON.stringify(schema)),
        ...["--add-dir", cwd],
        ...flag("--add-dir", fits ? undefined : dirname(promptFile)),
        ...ACCESS_FLAGS[access],
        ...["--print-timeout", withUnit(timeoutMs)],
        ...userArgs,
        ...["-p", fits ? prompt : pointer], // must be last: agy ignores later flags
      ],
      stdin: "empty", // agy hangs if stdin stays open
    };
  },
  reader: () => ({ end: readOutput }),
};

function withUnit(ms: number): string {
  return ms % 60_000 === 0 ? `${ms / 60_000}m` : `${Math.ceil(ms / 1000)}s`;
}

function readOutput({ stdout, stderr }: { stdout: string; stderr: string }): AgentEvent[] {
  const envelope = parseEnvelope(stdout) ?? { response: stdout };
  const { status = "SUCCESS", response = "", structured_output, error, usage } = envelope;
  const events: AgentEvent[] = [];

  if (usage) {
    const output = (usage.output_tokens ?? 0) + (usage.thinking_tokens ?? 0);
    const tokens = {
      input: usage.input_tokens ?? 0,
      output,
      cache_read: usage.cache_read_tokens ?? 0,
      cache_write: 0,
    };
    events.push({ type: "usage", usage: tokens });
  }
  const announced = /required the "(\w+)" permission/.exec(stderr)?.[1];
  for (const { action = "", display_name } of envelope.denied_actions ??
    (announced ? [{ action: announced }] : [])) {
    events.push({
      type: "denial",
      tool: display_name ?? action,
      detail: display_name ? action : "",
    });
  }
  const errorText = typeof error === "string" ? error : error?.message;
  if (errorText || status.toUpperCase() !== "SUCCESS") {
    events.push({ type: "error", message: errorText || `its status is ${status}` });
  }
  return [
    ...events,
    { type: "result", message: structured_output ? JSON.stringify(structured_output) : response },
  ];
}

/** Some versions leave raw newlines inside the JSON's strings, and older ones print plain text. */
function parseEnvelope(stdout: string): Envelope | undefined {
  const text = stdout.slice(stdout.search(/^\{/m)).trim();
  for (const json of [text, text.replace(/\p{Cc}/gu, (raw) => JSON.stringify(raw).slice(1, -1))]) {
    try {
      const parsed = JSON.parse(json) as Envelope;
      if (typeof parsed.status === "string" || typeof parsed.response === "string") return parsed;
    } catch {
      // Try again with the control characters escaped.
    }
  }
  return undefined;
}
