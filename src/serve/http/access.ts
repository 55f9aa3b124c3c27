// Access control. It is needed because any page in the user's browser can send requests to a local
// port.

import { createHash, timingSafeEqual } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { InputError } from "../../system/errors.ts";
import { KIB } from "../../system/text.ts";

/** Any port is accepted, since a tunnel may forward from a different one. */
const LOCAL_HOST = /^(127\.0\.0\.1|localhost)(:\d+)?$/i;
const BODY_LIMIT = 64 * KIB;

export class HttpError extends InputError {
  readonly status: number;

  constructor(status: number, cause: string, remedy: string) {
    super(cause, remedy);
    this.status = status;
  }
}

/** Rejects DNS rebinding (a foreign Host) and cross-site requests (a foreign Origin). */
export function refuseForeign({ headers: { host = "", origin } }: IncomingMessage): void {
  if (LOCAL_HOST.test(host) && (origin === undefined || origin === `http://${host}`)) return;
  throw new HttpError(
    403,
    "the request's Host or Origin is foreign",
    "Open the dashboard at 127.0.0.1 or localhost.",
  );
}

/** The token is not kept in a cookie, because browsers send cookies to every port of a host. */
export function requireToken(request: IncomingMessage, url: URL, token: string): void {
  const bearer = /^Bearer (.+)$/i.exec(request.headers.authorization ?? "")?.[1];
  const given = bearer ?? url.searchParams.get("token") ?? "";
  const digest = (text: string): Buffer => createHash("sha256").update(text).digest();
  if (timingSafeEqual(digest(given), digest(token))) return;
  throw new HttpError(
    401,
    "the token is missing or wrong",
    "Open the URL that `./loop serve` printed. It is new at each start.",
  );
}

export async function readJsonBody(request: IncomingMessage): Promise<unknown> {
  const tooLarge = new HttpError(413, "the request is over 64 KiB", "Send a shorter text.");
  if (Number(request.headers["content-length"]) > BODY_LIMIT) throw tooLarge;
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of request.iterator({ destroyOnReturn: false })) {
    size += chunk.length;
    if (size > BODY_LIMIT) throw tooLarge;
    chunks.push(chunk);
  }
  try {
    return JSON.parse(Buffer.concat(chunks).toString());
  } catch {
    throw new InputError("the request is not JSON", "docs/morning.md lists the requests.");
  }
}
