// The fixture of most tests: a scratch project with its own HOME, a cleared environment and a PATH
// built here, so that no agent program on this machine can ever be found.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { parse, stringify } from "yaml";
import { processTable } from "../../src/system/process/table.ts";
import { findProgram } from "../../src/system/shell.ts";

export const CHECKOUT = join(dirname(fileURLToPath(import.meta.url)), "../..");

const WITH_FAST_CLOCK = ["node", join(CHECKOUT, "node_modules/.cache/fast-clock.mjs")];

const TOOLS = `npm git bash sh env cat ls rm mkdir cp mv ln sleep sed grep head tail tr wc chmod
  touch dirname basename date seq yes setsid uname cmp find`.split(/\s+/);

/**
 * What every scripted agent can use. $N is the iteration, $CALL counts calls, $OUT is outside the
 * project.
 */
const PRELUDE = `#!/bin/sh
N=$TRACKLOOP_ITERATION
echo "$TRACKLOOP_ROLE" >> "$OUT/calls"
CALL=$(($(wc -l < "$OUT/calls")))
cat > "$OUT/prompt-$CALL"
draft() { printf '%s\\n' "\${1:-draft $N}" > "$TRACKLOOP_ARTIFACT"; }
say() { printf '## Reflection\\nthought %s\\n\\n## Validation\\nlooked\\n\\nSTATUS: %s\\n' "$N" "$*"; }
ready() { touch "$OUT/ready"; }
await_go() { until [ -e "$OUT/go" ]; do sleep 0.05; done; }
`;

export function findTool(name) {
  return findProgram(name, "/");
}

/** Only a hang should reach this limit, never a slow machine. */
export const PATIENCE_MS = 240_000;

export async function until(condition, what = "a condition") {
  const deadline = performance.now() + PATIENCE_MS;
  while (!(await condition())) {
    assert.ok(performance.now() < deadline, `gave up waiting for ${what}`);
    await sleep(20);
  }
}

function signalUnlessEnded(pid, signal) {
  try {
    process.kill(pid, signal);
  } catch (error) {
    if (error.code !== "ESRCH") throw error;
  }
}

/** A time zone in which it is now about noon, for tests that must not cross midnight. */
export function zoneAtNoon() {
  const hoursBehind = new Date().getUTCHours() - 12;
  return `Etc/GMT${hoursBehind < 0 ? "" : "+"}${hoursBehind}`;
}

export function jsonLines(text) {
  return text
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));
}

export class Sandbox {
  constructor(t, { folder = "project" } = {}) {
    this.base = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "tl-test-")));
    [this.root, this.out, this.bin, this.home, this.tmp] = [
      folder,
      "out",
      "bin",
      "home",
      "tmp",
    ].map((name) => join(this.base, name));
    for (const path of [this.root, this.out, this.bin, this.home, this.tmp]) {
      fs.mkdirSync(path, { recursive: true });
    }
    fs.symlinkSync(process.execPath, join(this.bin, "node"));
    this.addTools(...TOOLS.filter(findTool));
    fs.writeFileSync(
      join(this.home, ".gitconfig"),
      "[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n",
    );
    this.env = {
      HOME: this.home,
      PATH: this.bin,
      TMPDIR: this.tmp,
      OUT: this.out,
      LOOP: join(CHECKOUT, "loop"),
      LANG: "C.UTF-8",
      GIT_CONFIG_NOSYSTEM: "1",
      npm_config_update_notifier: "false",
    };
    t.after(() => this.dispose());
  }

  addTools(...names) {
    for (const name of names) fs.symlinkSync(findTool(name), join(this.bin, name));
  }

  dispose() {
    this.killAll();
    fs.rmSync(this.base, { recursive: true, force: true, maxRetries: 5 });
  }

  /**
   * Suspends the sandbox's processes before killing any, so that none reacts to another's death.
   * Repeats until no new process appears, since one can start a child just before it is suspended.
   */
  killAll(shouldSurvive = () => false) {
    const stopped = new Set();
    const running = () =>
      this.survivors().filter((pid) => !stopped.has(pid) && !shouldSurvive(pid));
    for (let pids = running(); pids.length > 0; pids = running()) {
      for (const pid of pids) {
        signalUnlessEnded(pid, "SIGSTOP");
        stopped.add(pid);
      }
    }
    for (const pid of stopped) signalUnlessEnded(pid, "SIGKILL");
  }

  path(file) {
    return file.startsWith("/") ? file : join(this.root, file);
  }

  write(file, content, mode) {
    fs.mkdirSync(dirname(this.path(file)), { recursive: true });
    fs.writeFileSync(this.path(file), content, { mode });
  }

  read(file) {
    return fs.readFileSync(this.path(file), "utf8");
  }

  exists(file) {
    return fs.existsSync(this.path(file));
  }

  list(folder) {
    return this.exists(folder)
      ? fs
          .readdirSync(this.path(folder))
          .filter((name) => name !== ".gitkeep")
          .sort()
      : [];
  }

  /** Every file with its content, .git included: for showing that nothing was written. */
  everything() {
    const files = fs.readdirSync(this.root, { recursive: true }).sort();
    return files.map((file) => [file, fs.statSync(this.path(file)).isFile() && this.read(file)]);
  }

  sh(line) {
    return execFileSync("/bin/sh", ["-c", line], {
      cwd: this.root,
      env: this.env,
      encoding: "utf8",
      stdio: "pipe",
    }).trimEnd();
  }

  commit() {
    this.sh("git init -q && git add -A && git commit -qm start --allow-empty");
  }

  /** Replaces the scripted agent. */
  agent(script) {
    this.write(join(this.base, "agent.sh"), `${PRELUDE}${script}\n`, 0o755);
  }

  /** Changes keys of the track's meta.yaml. */
  set(keys) {
    this.write("tracks/t/meta.yaml", stringify({ ...this.meta(), ...keys }));
  }

  spawn(argv, { env, cwd = this.root } = {}) {
    const child = spawn(argv[0], argv.slice(1), {
      cwd,
      env: { ...this.env, ...env },
      stdio: ["ignore", "pipe", "pipe"],
    });
    const seen = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"]) {
      child[name].setEncoding("utf8").on("data", (text) => {
        seen[name] += text;
      });
    }
    const done = new Promise((resolve) => {
      child.on("close", (code, signal) =>
        resolve({ code, signal, ...seen, all: seen.stderr + seen.stdout }),
      );
    });
    return { child, seen, done };
  }

  start(...args) {
    return this.spawn([this.env.LOOP, ...args]);
  }

  /** Runs ./loop, and asserts its exit code. */
  loop(code, ...args) {
    return this.expect(code, [this.env.LOOP, ...args]);
  }

  /** Starts ./loop with its clock at `now`. Its waits pass at once. */
  startAt(now, ...args) {
    return this.spawn([...WITH_FAST_CLOCK, ...args], { env: { NOW: String(now) } });
  }

  loopAt(now, code, ...args) {
    return this.expect(code, [...WITH_FAST_CLOCK, ...args], { env: { NOW: String(now) } });
  }

  runner(code, ...args) {
    return this.expect(code, [join(CHECKOUT, "runner"), ...args]);
  }

  async expect(code, argv, options) {
    const result = await this.spawn(argv, options).done;
    assert.equal(
      result.code,
      code,
      `exit code ${result.code ?? result.signal}, not ${code}:\n${result.all.slice(-4000)}`,
    );
    return result;
  }

  async json(code, ...args) {
    return jsonLines((await this.loop(code, ...args, "--json")).stdout).at(-1);
  }

  /** Waits until the agent has called `ready`. */
  ready() {
    return until(() => this.exists(join(this.out, "ready")), "the agent to be ready");
  }

  /** Waits until trackloop has read `text` from the agent, and so would not lose it in a crash. */
  journalHas(text) {
    // `find` fails if a file vanishes while it looks, as the running loop's temporary files do.
    const output = () =>
      this.sh(`find . "$HOME" -path '*/attempt/*.stdout' -exec cat {} + || true`);
    return until(() => output().includes(text), `"${text}" to reach the journal`);
  }

  /** Releases an agent that is waiting in `await_go`. */
  go() {
    this.write(join(this.out, "go"), "");
  }

  meta(id = "t") {
    return parse(this.read(`tracks/${id}/meta.yaml`));
  }

  /** "status/termination_reason/iteration" */
  state(id = "t") {
    const { status, termination_reason = "", iteration = 0 } = this.meta(id);
    return `${status}/${termination_reason}/${iteration}`;
  }

  history(name) {
    return name ? this.read(`tracks/t/history/${name}.md`) : this.list("tracks/t/history");
  }

  events() {
    return jsonLines(this.read(".loop/state.jsonl"));
  }

  closingEvents() {
    return this.events().filter(({ type }) => type === "task.complete" || type === "task.error");
  }

  /** The role of each agent call so far. */
  calls() {
    return this.exists(join(this.out, "calls"))
      ? this.read(join(this.out, "calls")).trim().split("\n")
      : [];
  }

  prompt(call) {
    return this.read(join(this.out, `prompt-${call}`));
  }

  /** Processes that were started in this sandbox and are still alive. */
  survivors() {
    const commands = execFileSync("ps", ["-Aww", "-o", "pid=,args="], {
      encoding: "utf8",
      maxBuffer: 2 ** 26,
    }).split("\n");
    const named = commands
      .filter((line) => line.includes(this.base))
      .map((line) => Number.parseInt(line, 10));
    return processTable
      .list()
      .map(({ pid }) => pid)
      .filter((pid) => named.includes(pid) || processTable.environmentOf(pid).includes(this.base));
  }
}

/** A project with one track, `t`, and a scripted agent whose failures are not tried again. */
export function project(
  t,
  { agent = "draft; say DONE", meta, registry, files, git = true, folder } = {},
) {
  const box = new Sandbox(t, { folder });
  box.agent(agent);
  const agents = { scripted: { command: [join(box.base, "agent.sh")] }, ...registry?.agents };
  box.write(
    "tracks.yaml",
    stringify({
      active_track: "t",
      tracks: [{ id: "t" }],
      agent: "scripted",
      retries: 0,
      ...registry,
      agents,
    }),
  );
  box.write("tracks/t/meta.yaml", stringify({ id: "t", status: "active", iteration: 0, ...meta }));
  box.write("tracks/t/current.md", "Reach the goal.\n");
  box.write("tracks/t/completion.md", "It is reached.\n");
  box.write("tracks/t/next.md", "Begin.\n");
  for (const [file, content] of Object.entries(files ?? {})) {
    box.write(file, content, content.startsWith?.("#!") ? 0o755 : undefined);
  }
  if (git) box.commit();
  return box;
}
