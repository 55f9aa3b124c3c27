import { homedir } from "node:os";
import { join } from "node:path";
import { isFolder } from "../../system/files.ts";
import { literalPattern } from "../../system/literal-pattern.ts";
import { MIB } from "../../system/text.ts";
import {
  type Action,
  type Adapter,
  type AgentEvent,
  detailOf,
  flag,
  type Invocation,
  type Reader,
  withBareForms,
  withSubcommands,
} from "../adapter.ts";

interface Line {
  type?: string;
  role?: string;
  content?: string;
  message?: string;
  tool_id?: string;
  tool_name?: string;
  parameters?: unknown;
  status?: string;
  error?: { type?: string; message?: string };
  stats?: { input_tokens?: number; output_tokens?: number; cached?: number };
}

// Read-only access needs a policy. Neither default mode nor plan mode is safe, because Gemini can
// leave plan mode by itself.
const READ_ONLY_POLICY = `[[rule]]
toolName = "*"
decision = "deny"
priority = 998

[[rule]]
toolName = ["read_file", "read_many_files", "list_directory", "glob", "grep_search"]
decision = "allow"
priority = 999
`;

const SEARCH_POLICY = `${READ_ONLY_POLICY}
[[rule]]
toolName = "google_web_search"
decision = "allow"
priority = 999
`;

export const geminiAdapter: Adapter = {
  type: "gemini",
  command: ["gemini"],
  install: "Install it with `npm install -g @google/gemini-cli`.",
  login:
    "Set GEMINI_API_KEY, or run `gemini` once and log in with a work account. Google no longer accepts personal accounts here.",
  testedVersion: "0.72.0",
  exitCodes: { 41: "auth", 53: "task", 145: "auth" }, // 145 is HTTP 401, cut to one byte
  reports: ["tokens"],
  needs: {
    folders: [
      {
        variable: "GEMINI_CLI_HOME",
        fallback: ".",
        inside: ".gemini",
        settings: [
          "settings.json",
          "GEMINI.md",
          ".env",
          "policies",
          "extensions",
          "skills",
          "commands",
        ],
        logins: ["oauth_creds.json", "google_accounts.json", "gemini-credentials.json"],
      },
    ],
    variables: /^(GEMINI|GOOGLE_(API|GEMINI|VERTEX|GENAI|CLOUD))_/,
    hosts: ["generativelanguage", "cloudcode-pa", "aiplatform", "oauth2"].map(
      (name) => `${name}.googleapis.com`,
    ),
    env: { GEMINI_SANDBOX: "false" },
  },
  launch: (invocation) => ({
    args: [
      ...["--output-format", "stream-json", "--skip-trust"],
      ...flag("-m", invocation.model),
      ...accessFlags(invocation),
      ...invocation.userArgs,
    ],
    stdin: "prompt",
  }),
  reader: geminiReader,
};

function accessFlags(invocation: Invocation): string[] {
  const { access, maySearch, commands, cwd, draftsFolder, addFile } = invocation;
  if (access === "full") return ["--approval-mode", "yolo"];
  if (access === "read-only") {
    const rules = maySearch ? SEARCH_POLICY : READ_ONLY_POLICY;
    return ["--approval-mode", "default", "--policy", addFile("policy.toml", rules)];
  }
  // Gemini's file tool refuses to read git-ignored files, so drafts are read with `cat`.
  const readingDrafts = [draftsFolder, join(cwd, draftsFolder)].map(
    (folder) => `cat ${folder}/v*.md`,
  );
  // `--policy` replaces the user's policy folder, so that folder is passed as well.
  const own = join(homedir(), ".gemini", "policies");
  const rules = withBareForms(withSubcommands([...commands, ...readingDrafts])).map(allowRule);
  return [
    ...["--approval-mode", "auto_edit"],
    ...["--policy", addFile("policy.toml", rules.join("\n"))],
    ...flag("--policy", isFolder(own) ? own : undefined),
  ];
}

/** The pattern is matched against the command as a JSON string, up to its closing quote. */
function allowRule(command: string): string {
  const literal = (part: string): string => literalPattern(JSON.stringify(part).slice(1, -1));
  const pattern = `${command.split("*").map(literal).join(".*")}"`;
  return `[[rule]]\ntoolName = "run_shell_command"\ncommandRegex = ${JSON.stringify(pattern)}\nallowRedirection = true\ndecision = "allow"\npriority = 1\n`;
}

function geminiReader(): Reader {
  const openCalls = new Map<string | undefined, Action>();
  let text = "";
  let lastError = "";
  return {
    // Gemini retries a 429 for many minutes, and reports the retries only on stderr.
    errorLine(line) {
      const [, status, message] =
        /^Attempt \d+ failed(?: with status (\d{3}))?[.:] ?(.*Retrying.*)/.exec(line) ?? [];
      if (!message) return [];
      const error = { message, status: Number(status) || undefined };
      return [{ type: "retry", error, mayWaitLong: false }];
    },
    line(line: Line) {
      // The role matters, because Gemini echoes the prompt as a user message.
      if (line.type === "message" && line.role === "assistant") {
        text = (text + (line.content ?? "")).slice(-MIB);
        return [{ type: "text", text }];
      }
      if (line.type === "tool_use") {
        const action = { tool: line.tool_name ?? "", detail: detailOf(line.parameters) };
        openCalls.set(line.tool_id, action);
        return [{ type: "tool_call", ...action }];
      }
      if (line.type === "tool_result") {
        const action = openCalls.get(line.tool_id);
        openCalls.delete(line.tool_id);
        text = "";
        const denied =
          action && /tool_not_registered|policy_violation/.test(line.error?.type ?? "");
        return [
          { type: "tool_result", failed: line.status !== "success" },
          ...(denied ? [{ type: "denial" as const, ...action }] : []),
        ];
      }
      if (line.type === "error") lastError = line.message ?? "";
      return line.type === "result"
        ? [...resultEvents(line, lastError), { type: "result", message: withoutRepeat(text) }]
        : [];
    },
  };
}

function resultEvents({ stats, status, error }: Line, lastError: string): AgentEvent[] {
  const events: AgentEvent[] = [];
  if (stats) {
    const { input_tokens = 0, output_tokens: output = 0, cached = 0 } = stats;
    events.push({
      type: "usage",
      usage: { input: input_tokens - cached, output, cache_read: cached, cache_write: 0 },
    });
  }
  // Only Gemini calls an empty reply an error. Report it as no output, as for the other CLIs.
  const isEmptyReply = !error && /empty response/i.test(lastError);
  if (status !== "success" && !isEmptyReply) {
    events.push({
      type: "error",
      message: error?.message ?? (lastError || `its status is ${status}`),
    });
  }
  return events;
}

/** After an interrupted stream, Gemini sends the whole text again without marking the repeat. */
function withoutRepeat(text: string): string {
  const half = text.slice(0, text.length / 2);
  return half + half === text ? half : text;
}
