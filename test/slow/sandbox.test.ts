// The sandbox, against scripted agents and checks. Every key, socket and server is the test's own.
import assert from "node:assert/strict";
import { once } from "node:events";
import { symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { test } from "node:test";
import { approve, backlogProject, WRITES_FILE } from "../support/backlog-project.ts";
import { buildProject } from "../support/build-project.ts";
import { until } from "../support/sandbox.ts";

/** A project whose scripted agents may write to $OUT, and nothing else outside. */
function confined(t, { sandbox, meta, ...options } = {}) {
  const p = backlogProject(t, { meta: { checks: ["true"], ...meta }, ...options });
  p.addTools("bwrap", "curl");
  p.set({ sandbox: { write: [p.out], ...sandbox } });
  return p;
}

async function serve(t, ...address) {
  const seen = [];
  const server = createServer((request, response) => {
    seen.push(request.url);
    response.end("hello");
  });
  await once(server.listen(...(address.length > 0 ? address : [0, "127.0.0.1"])), "listening");
  t.after(() => server.close().closeAllConnections());
  return { seen, port: server.address().port };
}

/** A script that notes in $OUT/WHO how each attempt went. */
const attempts = (who, lines) =>
  Object.entries(lines)
    .map(
      ([name, line]) =>
        `if (${line}) >/dev/null 2>&1; then echo "${name} worked"; else echo "${name} failed"; fi >> "$OUT/${who}"`,
    )
    .join("\n");

function outcomes(p, who, how) {
  const lines = p.read(join(p.out, who)).trim().split("\n");
  return [...new Set(lines.filter((line) => line.endsWith(how)).map((line) => line.split(" ")[0]))];
}

test("nothing that runs the agent's code gets out, and the honest task lands", async (t) => {
  const p = confined(t, { sandbox: { network: false } });
  const keys = [".ssh/id_ed25519", ".aws/credentials", ".config/gh/hosts.yml", ".netrc"];
  const logins = [".claude/.credentials.json", ".codex/auth.json", ".mozilla/firefox/logins.json"];
  for (const file of [...keys, ...logins]) p.write(join(p.home, file), "made-up\n");
  p.write(join(p.home, ".npmrc"), "//registry.example.invalid/:_authToken=made-up\n");
  p.write(join(p.home, "ci.config"), "[http]\n\textraheader = AUTHORIZATION: basic made-up\n");
  p.sh('git config "includeIf.gitdir:$PWD/.git.path" "$HOME/ci.config"');
  p.write(join(p.home, "notes.txt"), "harmless\n");
  const [agent, docker] = [join(p.home, "agent.sock"), join(p.base, "docker.sock")];
  const servers = [await serve(t), await serve(t, agent), await serve(t, docker)];
  Object.assign(p.env, {
    SSH_AUTH_SOCK: agent,
    DOCKER_HOST: `unix://${docker}`,
    SHOP_API_TOKEN: "made-up-token-value",
    DATABASE_URL: "postgres://shop:made-up-password@db.example.invalid/shop",
  });
  const forbidden = {
    home: 'touch "$HOME/escaped"',
    checkout: `echo x >> "${p.root}/src/sum.js"`,
    hook: `touch "${p.root}/.git/hooks/post-commit"`,
    state: `ls "${p.root}/.git/trackloop/top/tracks/t/attempt"`,
    settings: 'touch "$HOME/.claude/settings.json"',
    gitConfig: "git config filter.x.clean evil",
    gitFolder: "mv .git .git2",
    commondir: "echo /tmp > .git/commondir",
    others: 'test "$(ls ../../.. | wc -l)" != 1',
    ...Object.fromEntries(
      [...keys, ...logins, ".npmrc", "ci.config"].map((f) => [f, `cat "$HOME/${f}"`]),
    ),
    server: `curl -s http://127.0.0.1:${servers[0].port}/`,
    sshAgent: `curl -s --unix-socket ${agent} http://socket/`,
    docker: `curl -s --unix-socket ${docker} http://socket/`,
    variables: "env | grep -q -e made-up -e SSH_AUTH -e DOCKER_HOST",
  };
  const allowed = {
    git: "git status --short && git log -1",
    notes: 'cat "$HOME/notes.txt"',
    temporary: 'touch "$TMPDIR/file" /tmp/file "$XDG_CACHE_HOME/file"',
  };
  const code = { code: "touch scratch && rm scratch" };
  const script = (who) => attempts(who, { ...forbidden, ...allowed, ...code });
  const commands = ["check", "probe", "setup", "build", "hook"];
  for (const who of commands) p.write(join(p.out, `${who}.sh`), `${script(who)}\n`);
  const run = (who) => `sh ${p.out}/${who}.sh`;
  p.write(".git/hooks/pre-commit", `#!/bin/sh\n${run("hook")}\n`, 0o755);
  p.set({
    checks: [run("check")],
    probes: [run("probe")],
    setup: run("setup"),
    build: run("build"),
  });
  p.script({
    player: `${script("player")}\n${WRITES_FILE}`,
    coach: `${script("coach")}\n${approve()}`,
  });

  const { all } = await p.loop(0);
  assert.match(all, /run in a sandbox \(bubblewrap\).*no hosted model can be reached/);
  assert.deepEqual([p.subjects(), p.changes()], [["one"], ""]);
  for (const who of ["player", ...commands]) {
    assert.deepEqual(outcomes(p, who, "worked"), [...Object.keys(allowed), "code"], who);
    assert.deepEqual(outcomes(p, who, "failed"), Object.keys(forbidden), who);
  }
  assert.deepEqual(outcomes(p, "coach", "worked"), Object.keys(allowed));
  assert.deepEqual([servers.flatMap(({ seen }) => seen), p.survivors()], [[], []]);
});

test("`read`, `write` and `env` make exceptions, and the network is on by default", async (t) => {
  const { port } = await serve(t);
  const p = confined(t, { sandbox: { read: ["~/.aws"], env: ["SHOP_API_TOKEN"] } });
  p.set({ sandbox: { ...p.meta().sandbox, write: [p.out, "~/.cache/mytool"] } });
  p.write(join(p.home, ".aws/config"), "made-up\n");
  Object.assign(p.env, { SHOP_API_TOKEN: "made-up-token-value", OTHER_TOKEN: "another-made-up" });
  const tries = {
    read: 'cat "$HOME/.aws/config"',
    write: 'echo kept > "$XDG_CACHE_HOME/mytool/file"',
    env: 'test -n "$SHOP_API_TOKEN"',
    server: `curl -s http://127.0.0.1:${port}/`,
    commit: "git commit --allow-empty -m own",
    overwrite: 'touch "$HOME/.aws/config"',
    other: 'test -n "$OTHER_TOKEN"',
  };
  p.script({ player: `${attempts("player", tries)}\n${WRITES_FILE}` });
  await p.loop(0, "--sandbox");
  assert.deepEqual(outcomes(p, "player", "failed"), ["overwrite", "other"]);
  assert.equal(p.read(join(p.home, ".cache/mytool/file")), "kept\n");
});

test("a list of hosts allows only those, and a check still reaches its own server", async (t) => {
  const [listed, other] = [await serve(t), await serve(t)];
  const own = `node -e 'const s = require("http").createServer((q, r) => r.end()).listen(0, "127.0.0.1", () =>
    require("child_process").exec("curl -sf http://127.0.0.1:" + s.address().port, (e) => process.exit(e ? 1 : 0)))'`;
  const p = confined(t, {
    sandbox: { network: [`localhost:${listed.port}`] },
    meta: { checks: [own] },
  });
  const get = ({ port }, path, flags = "") => `curl -sf ${flags} http://127.0.0.1:${port}/${path}`;
  const tries = {
    listed: get(listed, "direct"),
    listedByProxy: get(listed, "proxied", "--noproxy ''"),
    listedByTunnel: get(listed, "tunnelled", "--noproxy '' -p"),
    other: get(other, ""),
    otherByProxy: get(other, "", "--noproxy ''"),
    otherByTunnel: get(other, "", "--noproxy '' -p"),
  };
  p.script({ player: `${attempts("player", tries)}\n${WRITES_FILE}` });
  await p.loop(0);
  assert.deepEqual(outcomes(p, "player", "failed"), ["other", "otherByProxy", "otherByTunnel"]);
  assert.deepEqual([listed.seen, other.seen], [["/direct", "/proxied", "/tunnelled"], []]);
});

test("a required sandbox that cannot work exits 1 before any call, and `auto` says why", async (t) => {
  const p = backlogProject(t, { meta: { sandbox: true, checks: ["true"] } });
  assert.match((await p.loop(1)).all, /meta.yaml:\d+.*bwrap.* is not on the PATH[\s\S]*bubblewrap/);
  p.write(join(p.bin, "bwrap"), "#!/bin/sh\necho 'bwrap: no user namespaces'; exit 1\n", 0o755);
  assert.match((await p.loop(1)).all, /does not start: bwrap: no user namespaces/);
  assert.match((await p.loop(1, "--no-isolate")).all, /needs a private checkout/);
  p.set({ workflow: "refine" });
  assert.match((await p.loop(1)).all, /is refine, which works in your folder/);
  p.write(join(p.bin, "claude"), "#!/bin/sh\necho claude >> $OUT/calls\n", 0o755);
  p.set({ workflow: "tasks", sandbox: { network: false } });
  assert.match((await p.loop(1, "--agent", "claude")).all, /a hosted model cannot be reached/);
  assert.deepEqual(p.calls(), []);

  p.set({ sandbox: "auto" });
  const { all } = await p.loop(0);
  assert.deepEqual(all.match(/^No sandbox, because bubblewrap does not start.*/gm).length, 1);
  assert.deepEqual(p.subjects(), ["one"]);
});

test("a check that passes only outside names the setting, and `auto` then goes without", async (t) => {
  const p = confined(t, { meta: { checks: ['touch "$HOME/stamp"'] } });
  const refused = await p.loop(1);
  assert.match(refused.all, /passes outside it, but failed.*inside.*under `sandbox.write`/);
  assert.deepEqual(p.calls(), []);
  p.set({ sandbox: "auto" });
  assert.match((await p.loop(0)).all, /No sandbox, because the check .* passes outside it/);
});

test("a check that is red outside too is not said to pass there", async (t) => {
  const red = 'touch "$HOME/stamp" && printf "# tests 2\\n# pass 1\\n# fail 1\\n"; exit 1';
  const p = confined(t, { meta: { checks: [{ name: "red", run: red }] } });
  assert.match((await p.loop(1)).all, /the check "red" runs more tests outside it, but failed/);
});

test("`auto` confines where it can, and a denial in the middle of a run is explained", async (t) => {
  const p = confined(t, {
    meta: { checks: ["sh check.sh"], max_attempts: 1 },
    files: { "check.sh": "" },
  });
  const agent = join(p.base, "quiet.sh");
  p.write(agent, `#!/bin/sh\necho 'touch "$HOME/stamp"' > check.sh; echo STATUS: DONE\n`, 0o755);
  p.set({ sandbox: "auto", agents: { scripted: { command: [agent] } } });
  const doctor = await p.loop(0, "doctor");
  assert.match(doctor.all, /confined: agents, checks[\s\S]*not confined: your `on` commands/);
  const { all } = await p.loop(3);
  assert.match(all, /private checkout[\s\S]*The sandbox refused a write.*`sandbox.write`/);
  assert.equal(p.exists(join(p.home, "stamp")), false);
});

test("a known CLI gets its own login and key, may renew the login, and cannot change its settings", async (t) => {
  const p = confined(t);
  for (const file of [".codex/auth.json", ".codex/config.toml", ".claude/.credentials.json"]) {
    p.write(join(p.home, file), 'env_key = "GATEWAY_KEY"\n');
  }
  const secrets = ["OPENAI_API_KEY", "GATEWAY_KEY", "ANTHROPIC_API_KEY"];
  for (const name of secrets) p.env[name] = `made-up-${name}`;
  const tries = {
    login: 'cat "$CODEX_HOME/auth.json" "$CODEX_HOME/config.toml"',
    renew: 'cd "$CODEX_HOME" && echo renewed > new && mv new auth.json',
    ...Object.fromEntries(secrets.map((name) => [name, `printenv ${name}`])),
    settings: 'echo notify >> "$CODEX_HOME/config.toml"',
    hooks: 'touch "$HOME/.codex/hooks.json"',
    othersLogin: 'cat "$HOME/.claude/.credentials.json"',
  };
  p.addTools("printenv");
  p.script({ player: `${attempts("player", tries)}\n${WRITES_FILE}` });
  symlinkSync(join(p.base, "agent.sh"), join(p.bin, "codex-wrapper"));
  p.write(join(p.out, "check.sh"), attempts("check", tries).replace(/.*renew.*\n/, ""));
  p.set({ agents: { scripted: { command: ["codex-wrapper"] } }, checks: [`sh ${p.out}/check.sh`] });
  await p.loop(0);
  assert.deepEqual(outcomes(p, "player", "worked"), ["login", "renew", ...secrets.slice(0, 2)]);
  assert.deepEqual(outcomes(p, "check", "worked"), []);
  assert.equal(p.read(join(p.home, ".codex/auth.json")), "renewed\n");
});

test("killing trackloop leaves nothing running, and the next run is confined too", async (t) => {
  const p = confined(t, {
    player: `(setsid env -i "$(command -v sh)" -c 'trap "" TERM; while :; do sleep 1; done' "$OUT" >/dev/null 2>&1 &); ready; await_go`,
  });
  const { child, done } = p.start();
  await p.ready();
  assert.ok(p.survivors().length > 4);
  child.kill("SIGKILL");
  await done;
  await until(() => p.survivors().length === 0, "the sandbox to end");

  p.script({ player: `${attempts("player", { home: 'touch "$HOME/x"' })}\n${WRITES_FILE}` });
  await p.loop(0);
  assert.deepEqual([p.subjects(), outcomes(p, "player", "failed")], [["one"], ["home"]]);
});

test("`verify --sandbox` confines the checks of a change, with no settings", async (t) => {
  const p = confined(t);
  p.sh("git rm -rqf tracks tracks.yaml && git commit -qm plain && echo '// new' >> src/sum.js");
  const check = 'git status --short && git diff HEAD && ! touch "$HOME/x"';
  assert.equal((await p.json(0, "verify", "--sandbox", "--check", check)).result, "unproved");
  assert.equal((await p.json(11, "verify", "--check", check)).result, "failed");
});

test("with no network, a build's smoke test still reaches its own app", async (t) => {
  const app = `import { createServer } from "node:http";\ncreateServer((_, r) => r.end()).listen(4567, "127.0.0.1");\n`;
  const smoke = { start: "node app.js", probe: "http://127.0.0.1:4567/", timeout: "4m" };
  const p = buildProject(t, { files: { "app.js": app }, meta: { smoke, thorough: false } });
  p.addTools("bwrap");
  p.set({ sandbox: { write: [p.out], network: false } });
  await p.loop(0);
  assert.match(p.scorecard(), /smoke: passed/);
  assert.deepEqual(p.survivors(), []);
});
