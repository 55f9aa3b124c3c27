// The HTTP client for outside services, with limits on time, size and waiting. It wraps `fetch`, since the
// rules that matter are not an HTTP library's: a rate limit is recognised by its body too and
// delays later requests, and each redirect is checked before a token is sent.

import { clock } from "./clock.ts";
import { formatDuration } from "./duration.ts";
import { decodeText } from "./encoding.ts";
import { errorCode, errorMessage } from "./errors.ts";
import { MIB, oneLine } from "./text.ts";

export const REQUEST_TIMEOUT_MS = 20_000;
export const LARGEST_REPLY = 5 * MIB;
const MAX_REDIRECTS = 5;
const MAX_TRIES = 3;
const LONGEST_WAIT_MS = 90_000;
/** The wait for a rate limit that gives no time. GitHub's documentation asks for a minute. */
const DEFAULT_WAIT_MS = 60_000;
const POLL_MS = 250;
const REDIRECTS = [301, 302, 303, 307, 308];

export interface Service {
  timeout?: number | undefined;
  /** The longest wait for a rate limit, and the largest reply in bytes. */
  longestWaitMs?: number;
  largestReply?: number;
  headers?: Record<string, string>;
  /** The token is sent only to its `origin`, even after a redirect. */
  token?: { origin: string; value: string } | undefined;
  /** The least time between two requests. */
  gapMs?: number;
}

export interface HttpReply {
  /** After redirects. */
  url: URL;
  status: number;
  headers: Headers;
  text: string;
}

export interface HttpRequest {
  method?: string | undefined;
  headers?: Record<string, string> | undefined;
  body?: string | undefined;
}

export type Send = (url: URL, request?: HttpRequest) => Promise<HttpReply>;

/** The service answered, with an error. */
export class HttpError extends Error {
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message);
  }
}

/** Makes one request at a time, and remembers when the service will accept the next. */
export class Http {
  private notBefore = 0;

  constructor(
    private readonly service: Service,
    private readonly signal: AbortSignal,
  ) {}

  /** Messages name only the host, since a private feed's address is a secret. */
  async send(url: URL, request: HttpRequest = {}): Promise<HttpReply> {
    for (let tries = 1; ; tries++) {
      await this.waitForRateLimit(url);
      const reply = await this.request(url, request);
      const isLimited = isRateLimit(reply);
      const waitMs = statedWaitMs(reply) ?? (isLimited ? DEFAULT_WAIT_MS : 0);
      this.notBefore = clock.now() + Math.max(waitMs, this.service.gapMs ?? 0);

      if (reply.status < 300) return reply;
      if (!isLimited) {
        const said = oneLine(reply.text.replace(/<[^<>]*>/g, " "), 160);
        throw new HttpError(
          `${url.host} answered ${reply.status}${said && `: ${said}`}`,
          reply.status,
        );
      }
      if (tries === MAX_TRIES) {
        throw new Error(`${url.host} is still at its rate limit after ${tries} tries`);
      }
    }
  }

  private async waitForRateLimit({ host }: URL): Promise<void> {
    const waitMs = this.notBefore - clock.now();
    if (waitMs > (this.service.longestWaitMs ?? LONGEST_WAIT_MS)) {
      throw new Error(`${host} is at its rate limit for another ${formatDuration(waitMs)}`);
    }
    while (clock.now() < this.notBefore && !this.signal.aborted) {
      await clock.sleep(Math.min(POLL_MS, this.notBefore - clock.now()));
    }
    this.signal.throwIfAborted();
  }

  /** The time limit covers the redirects and the body. */
  private async request(url: URL, request: HttpRequest): Promise<HttpReply> {
    const { timeout = REQUEST_TIMEOUT_MS } = this.service;
    const controller = new AbortController();
    const timer = setTimeout(() => controller.abort(), timeout);
    try {
      return await this.follow(url, request, AbortSignal.any([this.signal, controller.signal]));
    } catch (error) {
      this.signal.throwIfAborted();
      if (controller.signal.aborted) {
        throw new Error(`${url.host} did not answer within ${formatDuration(timeout)}`);
      }
      // The error's own message is only "fetch failed".
      const cause = (error as Error).cause ?? error;
      throw new Error(`${url.host} failed: ${errorMessage(cause) || errorCode(cause)}`);
    } finally {
      clearTimeout(timer);
      controller.abort(); // releases any body that was left unread
    }
  }

  private async follow(
    first: URL,
    { method = "GET", body, ...request }: HttpRequest,
    signal: AbortSignal,
  ): Promise<HttpReply> {
    const { token, largestReply = LARGEST_REPLY } = this.service;
    let url = first;
    for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      const sent = {
        ...request.headers,
        "user-agent": "trackloop",
        ...this.service.headers,
        ...(token?.origin === url.origin && { authorization: `Bearer ${token.value}` }),
      };
      const response = await fetch(url, {
        method,
        body,
        headers: sent,
        redirect: "manual",
        signal,
      });
      const { status, headers } = response;
      const location = REDIRECTS.includes(status) && headers.get("location");
      if (!location) return { url, status, headers, text: await textOf(response, largestReply) };

      const next = new URL(location, url);
      if (next.protocol !== "https:" && next.protocol !== url.protocol) {
        throw new Error(`it redirects from ${url.protocol} to ${next.protocol}`);
      }
      if (method !== "GET" && next.origin !== url.origin) {
        throw new Error(`it redirects a ${method} to ${next.host}`);
      }
      url = next;
    }
    throw new Error(`it redirects more than ${MAX_REDIRECTS} times`);
  }
}

/** Limits the decompressed size, which Content-Length does not give. */
async function textOf({ body }: Response, limit: number): Promise<string> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body ?? []) {
    size += chunk.length;
    if (size > limit) throw new Error(`its reply is over ${limit / MIB} MiB`);
    chunks.push(chunk);
  }
  return decodeText(Buffer.concat(chunks)).text;
}

/** Besides 429, GitHub reports a rate limit with 403 and arXiv with 503. */
function isRateLimit(reply: HttpReply): boolean {
  const { status, text } = reply;
  if (status !== 403 && status !== 503) return status === 429;
  return statedWaitMs(reply) !== undefined || /rate (limit|exceeded)/i.test(text);
}

function statedWaitMs({ headers }: HttpReply): number | undefined {
  const retryAfter = headers.get("retry-after") ?? "";
  if (/^\d+$/.test(retryAfter)) return Number(retryAfter) * 1000;
  const isUsedUp = headers.get("x-ratelimit-remaining") === "0";
  const until =
    Date.parse(retryAfter) || (isUsedUp && Number(headers.get("x-ratelimit-reset")) * 1000);
  // These times are rounded to seconds, so wait one second more.
  return until ? Math.max(0, until - clock.now()) + 1000 : undefined;
}
