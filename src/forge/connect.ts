// Finds the project's forge and its token, from the settings or else from `origin`.

import { devNull } from "node:os";
import { join } from "node:path";
import type { Project } from "../store/project.ts";
import { type ForgeSettings, TOKENS } from "../store/settings/forge.ts";
import type { Routing } from "../store/track.ts";
import { errorMessage, InputError } from "../system/errors.ts";
import { readJson, writeJson } from "../system/files.ts";
import { tryGit } from "../system/git.ts";
import { Http, HttpError, type Send } from "../system/http.ts";
import { runProcess } from "../system/process/run.ts";
import { learnSecret } from "../system/redact.ts";
import { MIB } from "../system/text.ts";
import { MINUTE_MS } from "../system/time-units.ts";
import { isLoopback } from "../system/web-address.ts";
import { type Forge, type ForgeConnection, ForgeError } from "./forge.ts";
import { gitea } from "./gitea.ts";
import { github } from "./github.ts";

type ForgeType = NonNullable<ForgeSettings["type"]>;

const FORGES: Record<ForgeType, (connection: ForgeConnection) => Forge> = { github, gitea };

const GITHUB = "https://github.com";
const KNOWN_HOSTS: Record<string, ForgeType> = {
  [GITHUB]: "github",
  "https://codeberg.org": "gitea",
  "https://gitea.com": "gitea",
};

/** A forge runs git to open a pull request, which is slow in a large repository. */
const REQUEST_TIMEOUT_MS = MINUTE_MS;

export interface ForgeContext {
  signal: AbortSignal;
  emit(event: { type: "warning"; message: string }): void;
}

export async function connectToForge(
  routing: Pick<Routing, "project" | "settings" | "placeOf">,
  { signal, emit }: ForgeContext,
): Promise<Forge> {
  const { type, url, repo: name } = await locate(routing, signal);
  const { hostname, protocol, origin } = new URL(url);
  if (protocol !== "https:" && !isLoopback(url)) {
    throw new InputError(
      `the token would go to ${hostname} unencrypted`,
      "Give `forge` an https:// url.",
      routing.placeOf("forge"),
    );
  }
  const variables = TOKENS[type];
  const value =
    variables.map((variable) => process.env[variable]?.trim()).find(Boolean) ??
    (type === "github" ? await tokenOfGh(hostname, signal) : undefined);
  if (!value) {
    const remedy = `Set ${variables.join(" or ")}${type === "github" ? ", or run `gh auth login`" : ""}.`;
    throw new InputError(`there is no token for ${hostname}`, remedy);
  }
  learnSecret(value);

  const token = { value, origin: url === GITHUB ? "https://api.github.com" : origin };
  const longestWaitMs = routing.settings.max_wait;
  const http = new Http(
    { token, longestWaitMs, timeout: REQUEST_TIMEOUT_MS, largestReply: 64 * MIB },
    signal,
  );
  const send: Send = (address, request) =>
    http.send(address, request).catch((error) => {
      signal.throwIfAborted();
      const status = error instanceof HttpError ? error.status : undefined;
      throw new ForgeError(errorMessage(error), remedyFor(status, name, address), status);
    });
  const [owner = "", repo = ""] = name.split("/");
  const warn = (message: string): void => emit({ type: "warning", message });
  return rememberingAccess(FORGES[type]({ url, owner, repo, send, warn }));
}

function remedyFor(status: number | undefined, repo: string, { pathname }: URL): string {
  if (status === 401) return "The token is wrong or has expired. Make a new one.";
  if (status === 403)
    return `The token may not use ${pathname}. Let it write ${repo}'s issues and pull requests, and read its checks.`;
  if (status === 404) return `Check that ${pathname} exists, and that the token may see ${repo}.`;
  return status && status < 500 ? "Put that right on the forge." : "Try again later.";
}

function rememberingAccess(forge: Forge): Forge {
  const known = new Map([["", false]]); // a deleted user has no login
  return {
    ...forge,
    async canWrite(login) {
      const answer = known.get(login) ?? (await forge.canWrite(login));
      known.set(login, answer);
      return answer;
    },
  };
}

async function locate(
  { project, settings, placeOf }: Pick<Routing, "project" | "settings" | "placeOf">,
  signal: AbortSignal,
): Promise<{ type: ForgeType; url: string; repo: string }> {
  const written = settings.forge ?? {};
  const { stdout } = await tryGit(["config", "--get", "remote.origin.url"], { cwd: project.root });
  const origin = forgeOfRemote(stdout);
  // GitHub's token goes to another host only if the settings name that host.
  const url =
    written.url?.replace(/\/+$/, "") ?? (written.type === "github" ? GITHUB : origin?.url);
  const repo = written.repo ?? origin?.repo;
  const type = written.type ?? (url && (KNOWN_HOSTS[url] ?? (await giteaAt(project, url, signal))));
  if (type && url && repo) return { type, url, repo };
  throw new InputError(
    "the forge cannot be told from the remote `origin`",
    'Name it in tracks.yaml: `forge: { type: github, repo: owner/name }`, or `forge: { type: gitea, url: "https://…", repo: owner/name }`.',
    placeOf("forge"),
  );
}

/** Reads a remote in any of git's spellings. One that uses SSH is taken to serve HTTPS too. */
export function forgeOfRemote(remote: string): { url: string; repo: string } | undefined {
  const asUrl = remote.replace(/^([^/:]+):(?!\/\/)\/?/, "ssh://$1/");
  if (!URL.canParse(asUrl)) return undefined;
  const { protocol, origin, hostname, pathname } = new URL(asUrl);
  const [, prefix, repo] = /^(.*)\/([^/]+\/[^/]+?)(?:\.git)?\/?$/.exec(pathname) ?? [];
  if (!hostname || !repo) return undefined;
  const url = /^https?:/.test(protocol) ? origin + prefix : `https://${hostname}`;
  return { url: url.replace(/\/\/(ssh|www)\.github\.com$/, "//github.com"), repo };
}

/** Asks the host, with no token, whether it is a Gitea. A yes is kept, for when the host is down. */
async function giteaAt(
  { stateFolder }: Project,
  url: string,
  signal: AbortSignal,
): Promise<"gitea" | undefined> {
  const file = join(stateFolder, "gitea.json");
  if (readJson<{ url: string }>(file)?.url === url) return "gitea";
  if (!process.env.GITEA_TOKEN) return undefined;
  const reply = await new Http({}, signal).send(new URL(`${url}/api/v1/version`)).catch(() => {});
  if (!reply?.text.startsWith('{"version":')) return undefined;
  writeJson(file, { url });
  return "gitea";
}

async function tokenOfGh(host: string, signal: AbortSignal): Promise<string | undefined> {
  let printed = "";
  const { exitCode } = await runProcess({
    argv: ["gh", "auth", "token", "--hostname", host],
    ...{ cwd: "/", env: {}, signal, timeoutMs: 30_000 },
    ...{ stdoutFile: devNull, stderrFile: devNull },
    onStdout(bytes) {
      printed += bytes;
      return undefined;
    },
  });
  return exitCode === 0 ? printed.trim() : undefined;
}
