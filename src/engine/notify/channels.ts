// The ways to reach a person. Each sends one message, and throws if that fails.

import { join } from "node:path";
import { addressFrom, type NotifySettings, variableIn } from "../../store/settings/notify.ts";
import { withoutMentions } from "../../system/markdown.ts";
import { runProcess } from "../../system/process/run.ts";
import { makeTemporaryFolder } from "../../system/process/temporary.ts";
import { KIB, oneLine, readTail } from "../../system/text.ts";

export interface Message {
  event: "question" | "parked" | "wait" | "refused" | "end";
  track: string;
  title: string;
  body: string;
  /** What to type next. It is kept when the body has to be cut. */
  command?: string | undefined;
}

type Channel = (message: Message, setting: string | boolean) => Promise<void>;

const TIMEOUT_MS = 10_000;
/** In bytes. Discord counts 2,000 characters, and ntfy turns a longer text into an attachment. */
const LIMITS = { ntfy: 4000, slack: 4000, discord: 2000, desktop: 400 };

export const CHANNELS: Record<keyof NotifySettings, Channel> = {
  ntfy(message, setting) {
    const url = urlOf(setting);
    url.searchParams.set("title", message.title);
    if (message.event === "question") url.searchParams.set("priority", "high");
    return post(
      url,
      "text/plain; charset=utf-8",
      fitted(message.body, message.command, LIMITS.ntfy),
    );
  },

  // Slack reads `text`, and Discord `content`. Each ignores the other fields.
  webhook({ event, track, title, body, command }, setting) {
    const text = withoutMentions(`${title}\n${body}`);
    const payload = {
      text: fitted(forSlack(text), command && forSlack(command), LIMITS.slack),
      content: fitted(text, command, LIMITS.discord),
      allowed_mentions: { parse: [] },
      ...{ event, track },
    };
    return post(urlOf(setting), "application/json", JSON.stringify(payload));
  },

  async desktop({ title, body, command }) {
    const text = fitted(body, command, LIMITS.desktop);
    const script = [
      "on run argv",
      "display notification (item 2 of argv) with title (item 1 of argv)",
      "end run",
    ];
    const argv =
      process.platform === "darwin"
        ? ["osascript", ...script.flatMap((line) => ["-e", line]), title, text]
        : ["notify-send", "--app-name=trackloop", "--", title, forSlack(text)];
    const stdoutFile = join(makeTemporaryFolder("notify"), "output");
    const { signal } = new AbortController();
    const { exitCode } = await runProcess({
      argv,
      cwd: "/",
      env: {},
      stdoutFile,
      signal,
      timeoutMs: TIMEOUT_MS,
    });
    if (exitCode !== 0) throw new Error(`${argv[0]} failed: ${oneLine(readTail(stdoutFile, KIB))}`);
  },
};

/** Slack and Linux desktops both take these three characters for markup. */
function forSlack(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

function fitted(body: string, command: string | undefined, limit: number): string {
  const ending = command ? `\n${command}` : "";
  if (Buffer.byteLength(body + ending) <= limit) return body + ending;
  const room = new Uint8Array(Math.max(0, limit - Buffer.byteLength(`…${ending}`)));
  return `${body.slice(0, new TextEncoder().encodeInto(body, room).read)}…${ending}`;
}

function urlOf(setting: string | boolean): URL {
  const address = addressFrom(String(setting));
  if (address && URL.canParse(address)) return new URL(address);
  throw new Error(`${variableIn(String(setting))} ${address ? "holds no URL" : "is not set"}`);
}

async function post(url: URL, type: string, body: string): Promise<void> {
  const login =
    url.username || url.password ? decodeURIComponent(`${url.username}:${url.password}`) : "";
  Object.assign(url, { username: "", password: "" });
  const response = await fetch(url, {
    method: "POST",
    headers: {
      "content-type": type,
      ...(login && { authorization: `Basic ${Buffer.from(login).toString("base64")}` }),
    },
    body,
    redirect: "manual",
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  await response.body?.cancel();
  if (!response.ok) throw new Error(`it answered ${response.status}`);
}
