// The ACP client, run as `acp.js REQUEST_FILE AGENT [ARGUMENT…]`. It is a program of its own so
// that it and the agent below it get the same timeouts, logs and clean-up as any other agent.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { Readable, Writable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { ndJsonStream, RequestError } from "@agentclientprotocol/sdk";
import { AwakeTimer } from "../../system/awake-time.ts";
import { errorMessage } from "../../system/errors.ts";
import { Tail } from "../../system/process/tail.ts";
import { KIB, oneLine } from "../../system/text.ts";
import type { AgentError } from "../adapter.ts";
import type { AcpLine, AcpRequest } from "./lines.ts";
import { Turn } from "./turn.ts";

const HANDSHAKE_MS = 30_000;
/** How long the agent has to end its turn after a cancel, or to exit once its input is closed. */
const GRACE_MS = 1000;
const AUTH_REQUIRED = -32_000;

const [requestFile = "", program = "", ...args] = process.argv.slice(2);
const request: AcpRequest = JSON.parse(readFileSync(requestFile, "utf8"));

const print = (line: AcpLine): void => void process.stdout.write(`${JSON.stringify(line)}\n`);
const turn = new Turn(request, print);

const agent = spawn(program, args);
const exited = once(agent, "exit");
const lastWords = new Tail(KIB);
agent.stdin.on("error", () => {}); // if the agent stops reading, its exit says why
agent.stderr.on("data", (bytes: Buffer) => {
  lastWords.push(bytes);
  process.stderr.write(bytes);
});
agent.stdout.on("data", (bytes: Buffer) => turn.speaksProtocol || lastWords.push(bytes));

/** Rejects if the agent exits in the middle of its turn. A child of its may keep the pipes open. */
async function earlyExit(): Promise<never> {
  const [code, signal] = await exited;
  await sleep(GRACE_MS); // its last messages may still be on their way
  throw new Error(`it exited with ${signal ?? `code ${code}`}`);
}

function silence(): Promise<never> {
  const ms = Math.min(HANDSHAKE_MS, request.timeoutMs / 2);
  return new Promise((_resolve, reject) => {
    const message = `it did not answer the handshake within ${Math.ceil(ms / 1000)}s`;
    new AwakeTimer(ms, () => turn.speaksProtocol || reject(new Error(message)));
  });
}

function cancellation(): Promise<void> {
  return once(process, "SIGTERM").then(() => turn.cancel().then(() => sleep(GRACE_MS)));
}

async function explain(error: unknown): Promise<AgentError> {
  const isAnswer = error instanceof RequestError;
  if (isAnswer && (turn.speaksProtocol || error.code === AUTH_REQUIRED)) {
    const details = error.data === undefined ? "" : ` ${JSON.stringify(error.data)}`;
    // Some agents put the provider's HTTP status in the code.
    const status = error.code === AUTH_REQUIRED ? 401 : error.code > 0 ? error.code : undefined;
    return { message: `${error.message}${details}`, status };
  }
  // The connection closes just before the agent exits, and the exit says more.
  const exit = earlyExit().catch((reason: unknown) => reason);
  const cause = isAnswer ? error : await Promise.race([exit, sleep(2 * GRACE_MS, error)]);
  const said = oneLine(lastWords.toString(), KIB);
  const message = `${errorMessage(cause)}${said && `. It printed: ${said}`}`;
  return turn.speaksProtocol
    ? { message }
    : { kind: "not_started", message: `no Agent Client Protocol was spoken: ${message}` };
}

try {
  const input = Readable.toWeb(agent.stdout) as ReadableStream<Uint8Array>;
  const stream = ndJsonStream(Writable.toWeb(agent.stdin), input);
  await Promise.race([turn.run(stream), earlyExit(), silence(), cancellation()]);
} catch (error) {
  print({ type: "error", ...(await explain(error)) });
}
agent.stdin.end();
await Promise.race([exited.catch(() => {}), sleep(GRACE_MS)]);
process.stdout.write("", () => process.exit(0));
