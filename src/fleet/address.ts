import { resolve } from "node:path";
import { InputError } from "../system/errors.ts";
import { followLinks } from "../system/files.ts";
import { learnSecrets } from "../system/redact.ts";

export interface QueueAddress {
  url: string;
  /** Without the user and the password. */
  display: string;
}

/** Deletes TRACKLOOP_QUEUE after reading it, so that no child process inherits the password. */
export function queueAddress(flag: string | undefined): QueueAddress {
  const url = flag ?? process.env.TRACKLOOP_QUEUE;
  delete process.env.TRACKLOOP_QUEUE;
  const remedy =
    "Give `--queue redis://[:PASSWORD@]HOST[:PORT][/DB]`, or set TRACKLOOP_QUEUE. Use rediss:// for TLS, and percent-encode the password.";
  if (!url) throw new InputError("no queue is named", remedy);

  const parsed = URL.canParse(url) ? new URL(url) : undefined;
  const isRedis =
    parsed?.hostname &&
    /^rediss?:$/.test(parsed.protocol) &&
    /^(\/\d*)?$/.test(parsed.pathname) &&
    !parsed.hash &&
    !/%(?![0-9a-f]{2})/i.test(url);
  // The message does not quote the URL, since the password could be anywhere in a malformed one.
  if (!parsed || !isRedis) throw new InputError("the queue's address is no Redis URL", remedy);
  learnSecrets({ PASSWORD: decodeURIComponent(parsed.password) });
  return { url, display: `${parsed.protocol}//${parsed.host}${parsed.pathname}` };
}

export interface Remote {
  /** Pass this only to git, since it may contain a token. */
  url: string;
  /** Identifies the repository whatever the protocol, and contains no credentials. */
  name: string;
}

/** A relative path is resolved against `cwd`. */
export function remoteAt(written: string, cwd: string): Remote {
  const [, host, path] =
    /^(?!file:)[a-z+]+:\/\/(?:[^/]*@)?(\[[^\]]+\]|[^/:]+)(?::\d*)?(\/.*)?$/i.exec(written) ??
    /^(?!file:)(?:[^/]*@)?([^/:]+):(.*)$/.exec(written) ??
    [];
  const bare = (name: string): string => name.replace(/\/*(\.git)?\/*$/, "");
  if (host) {
    return { url: written, name: bare(`${host.toLowerCase()}/${path?.replace(/^\/+/, "") ?? ""}`) };
  }
  const url = followLinks(resolve(cwd, written.replace(/^file:\/\//, "")));
  return { url, name: bare(url) };
}
