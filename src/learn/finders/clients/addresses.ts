// Builds the sources' URLs, and decides which token may be sent to them.

import { GITHUB_API } from "../../../forge/octokit.ts";
import type { Connection } from "../../../store/settings/sources.ts";
import { InputError } from "../../../system/errors.ts";
import type { Service } from "../../../system/http.ts";
import { learnSecrets } from "../../../system/redact.ts";

const LOOPBACK = /^(localhost|127\.[\d.]+|\[::1\])$/;

/** The user's `url` may be a host alone, the API's base, or the endpoint itself. */
export function endpoint(
  { url: written }: Connection,
  usualBase: string,
  path: string,
  query: Record<string, string | number> = {},
): URL {
  const url = new URL(written ?? usualBase);
  const base = (url.pathname === "/" ? new URL(usualBase) : url).pathname.replace(/\/$/, "");
  url.pathname = base.endsWith(`/${path}`) ? base : `${base}/${path}`;
  for (const [name, value] of Object.entries(query)) url.searchParams.set(name, String(value));
  return url;
}

/** Reads the token from the variable named by `token_env`. Only api.github.com has a default. */
export function tokenFor({ url, token_env }: Connection, usualBase: string): Service["token"] {
  const { origin, protocol, hostname } = new URL(url ?? usualBase);
  const isGitHub = origin === GITHUB_API;
  if (token_env === "GITHUB_TOKEN" && !isGitHub) {
    throw new InputError(
      `GITHUB_TOKEN goes only to api.github.com, not to ${hostname}`,
      "Put this host's token in another variable, and name that in `token_env`.",
    );
  }
  const name = token_env ?? (isGitHub ? "GITHUB_TOKEN" : undefined);
  const value = name && process.env[name]?.trim();
  if (!value) {
    if (!token_env) return undefined;
    throw new InputError(`${token_env} is not set`, "Set it, or take `token_env` out.");
  }
  if (protocol !== "https:" && !LOOPBACK.test(hostname)) {
    throw new InputError(`the token would go to ${hostname} unencrypted`, "Use an https:// url.");
  }
  learnSecrets({ TOKEN: value }); // redact it even if its variable has an innocent name
  return { origin, value };
}

/** Resolves a URL from a reply. Returns undefined unless it is http or https. */
export function webAddress(written: string | null | undefined, base?: URL): string | undefined {
  if (!written || !URL.canParse(written, base?.href)) return undefined;
  const { protocol, href } = new URL(written, base);
  return /^https?:$/.test(protocol) ? href : undefined;
}

/** Resolves a link to the next page. A link to another origin is ignored. */
export function nextPage(written: string | undefined, current: URL): URL | undefined {
  const address = webAddress(written, current);
  const next = address ? new URL(address) : undefined;
  return next?.origin === current.origin && next.href !== current.href ? next : undefined;
}
