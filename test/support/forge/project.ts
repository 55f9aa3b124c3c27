// A project whose `origin` is on a forge. trackloop reaches the forge through a relay, at which a test
// plays CI, takes the forge down, or kills the run.
import { buffer } from "node:stream/consumers";
import { parse, stringify } from "yaml";
import { backlogProject } from "../backlog-project.ts";
import { listen } from "../servers.ts";

export async function forgeProject(t, forge, { settings, ...options } = {}) {
  const p = backlogProject(t, options);
  const repo = await forge.newRepo(t, p);
  const judged = new Set();
  const relay = {
    /** The result of CI for a commit, as [state, description]. By default there is none. */
    ci: () => undefined,
    /** Sees each request before and after the forge does. True drops it. */
    drops: () => false,
    requests: [],
  };
  const url = await listen(t, async (request, response) => {
    const { method, headers } = request;
    const body = await buffer(request);
    relay.requests.push(`${method} ${request.url}`);
    if (await relay.drops(request, "before")) return response.destroy();
    const [, sha] = /commits\/(\w{40})\//.exec(request.url) ?? [];
    const result = sha && !judged.has(sha) && judged.add(sha) && (await relay.ci(sha));
    if (result) await repo.status(sha, ...result);

    const reply = await fetch(repo.target + request.url, {
      method,
      headers: {
        authorization: headers.authorization ?? "",
        "content-type": "application/json",
        "x-forwarded-host": headers.host,
      },
      body: body.length > 0 ? body : undefined,
      redirect: "manual",
    });
    const bytes = Buffer.from(await reply.arrayBuffer());
    if (reply.ok && (await relay.drops(request, "after"))) return response.destroy();
    return response.writeHead(reply.status, Object.fromEntries(reply.headers)).end(bytes);
  });

  const registry = parse(p.read("tracks.yaml"));
  p.write(
    "tracks.yaml",
    stringify({
      ...registry,
      forge: { type: forge.type, url, repo: repo.name },
      checks: ["true"],
      memory: "use",
      ...settings,
    }),
  );
  p.sh("git commit -qam forge");
  p.env[forge.variable] = repo.token;
  p.sh(`git remote add origin ${repo.remote} && git push -q origin main`);
  await repo.untilPushed?.();

  return Object.assign(p, {
    repo,
    relay,
    /** Runs ./loop with a clock whose waits pass at once. */
    run: (code, ...args) => p.loopAt(Date.now(), code, ...args),
    remoteTip: (branch) => p.sh(`git ls-remote origin refs/heads/${branch}`).slice(0, 40),
    async wish(title, body = "", { by = "owner", isReady = true } = {}) {
      const number = await repo.issue(title, body, by);
      if (isReady) await repo.label(number);
      return number;
    },
    /** Someone else pushes one commit. */
    pushAsOther(branch, script) {
      p.sh(
        `rm -rf ../other; git clone -q -b ${branch} ${repo.remote} ../other; cd ../other; ${script}; git add -A; git commit -qm theirs; git push -q`,
      );
      return p.remoteTip(branch);
    },
  });
}
