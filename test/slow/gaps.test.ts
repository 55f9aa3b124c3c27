// The gap checks and the page check, against a real app in real Chromium.
import assert from "node:assert/strict";
import { cpSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { appWithGaps, PLANTED, serve, servePage } from "../support/app-with-gaps.ts";
import { backlogProject, refuse } from "../support/backlog-project.ts";
import { CHECKOUT, findTool, project, until } from "../support/sandbox.ts";

async function discover(p) {
  const { probes } = await p.json(0, "discover", "--dry-run");
  return Object.fromEntries(probes.map((probe) => [probe.name, probe]));
}

const keysOf = ({ finds }) => finds.map(({ key }) => key);

test("all seven planted gaps are found, and none once they are fixed", async (t) => {
  const p = await appWithGaps(t);
  const found = await discover(p);
  for (const [name, keys] of Object.entries(PLANTED)) {
    assert.deepEqual([found[name].status, keysOf(found[name])], ["done", keys], found[name].note);
    const [{ weight, confidence, isOutside }] = found[name].finds;
    assert.ok(weight * confidence >= 1 && !isOutside, name);
  }
  assert.match(found.endpoints.finds[0].detail, /answered 500/);
  assert.deepEqual(found.stubs.finds[0].where, ["src/shipping.mjs:2"]);
  assert.deepEqual(
    p.requests().filter((sent) => !sent.startsWith("GET ") || /reset/.test(sent)),
    [],
  );
  assert.equal(p.sh("git status --short --ignored"), "");

  p.fix();
  const fixed = await discover(p);
  for (const name of Object.keys(PLANTED)) {
    assert.deepEqual([fixed[name].status, fixed[name].finds], ["done", []], name);
  }
  assert.deepEqual([p.survivors(), p.list(p.tmp)], [[], []]);
});

test("an app that does not start is a gap, and the code is still read", async (t) => {
  const p = await appWithGaps(t, { files: { "server.mjs": 'console.log("no database");' } });
  const { routes, dom } = await discover(p);
  assert.deepEqual([routes.status, keysOf(routes)], ["partial", ["app:start", "page:/about"]]);
  assert.match(routes.finds[0].detail, /no database/);
  assert.deepEqual([dom.status, dom.finds], ["skipped", []]);
});

test("an app that answers 200 to anything hides no page, and a planned page is no gap", async (t) => {
  const p = backlogProject(t, {
    tasks: ["Build the `/help` page"],
    files: {
      "README.md": "## Pages\n- `/team`\n- `/jobs`\n- `/help`\n",
      "src/App.jsx": '<Route path="/team" />',
    },
    meta: { discovery: { app: await servePage(t, "<div id=root>") } },
  });
  assert.deepEqual(keysOf((await discover(p)).routes), ["page:/jobs"]);
});

test("abstract methods, strings and tests hold no stubs", async (t) => {
  const p = backlogProject(t, {
    files: {
      "shapes.py": `class Shape:
    def area(self):
        raise NotImplementedError
class Dot(Shape):
    def area(self):
        return len("# TODO: no comment")  # FIXME: a dot has no area
    def draw(self):
        raise NotImplementedError
    def save(self, kind):
        if kind != "svg":
            raise NotImplementedError(kind)
`,
      "tests/test_shapes.py": "# TODO: more cases\n",
    },
  });
  assert.deepEqual(
    (await discover(p)).stubs.finds.map(({ title }) => title),
    ["Implement draw in shapes.py", "Resolve the FIXME in shapes.py: a dot has no area"],
  );
});

test("a task that the Coach sent back three times is found, until it is done", async (t) => {
  const p = backlogProject(t, { coach: refuse("FIX", "It rounds wrongly.") });
  await p.start().done;
  const { velocity } = await discover(p);
  assert.deepEqual(keysOf(velocity), ["reworked-task:one"]);
  assert.match(velocity.finds[0].detail, /sent back 3 times/);
  p.write("PRD.md", "- [x] one\n");
  assert.deepEqual((await discover(p)).velocity.finds, []);
});

test("a page's console errors are found, and its scripts can send nothing but GET", async (t) => {
  const methods = new Set();
  const app = await serve(t, ({ method, headers }, response) => {
    methods.add(headers.upgrade ?? method);
    response.setHeader("content-type", "text/html").end(`<script>
      fetch("/orders", { method: "DELETE" });
      navigator.sendBeacon("/seen", "x");
      addEventListener("pagehide", () => navigator.sendBeacon("/left", "x"));
      addEventListener("pagehide", () => fetch("/left", { method: "PUT", keepalive: true }));
      new WebSocket("ws://" + location.host);
      cart.open();
    </script>`);
  });
  const pages = [{ page: "/", like: await servePage(t, "") }];
  const { dom } = await discover(backlogProject(t, { meta: { discovery: { app, pages } } }));
  assert.deepEqual(
    dom.finds.map(({ detail }) => detail),
    ["ReferenceError: cart is not defined"],
  );
  assert.deepEqual([...methods], ["GET"]);
});

test("the browser asks for nothing that it was not sent to", async (t) => {
  const p = project(t);
  const page = await servePage(t, "<form><input name=email><input type=password></form>");
  const log = join(p.out, "net.json");
  p.write("browser", `#!/bin/sh\nexec ${findTool("chromium")} --log-net-log=${log} "$@"\n`, 0o755);
  const flags = [`--page=${page}`, `--like=${page}`, "--browser=./browser"];
  await p.expect(0, ["node", join(CHECKOUT, "dist/page-check.js"), ...flags]);
  const origins = new Set(p.read(log).match(/(?<="url":")https?:\/\/[^/"]+\//g));
  origins.delete("http://127.0.0.1:9/");
  assert.deepEqual([...origins], [page]);
});

test("neither the browser nor the app outlives a SIGKILL", async (t) => {
  let isLoading = false;
  const like = await serve(t, () => {
    isLoading = true;
  });
  const p = await appWithGaps(t);
  p.set({ discovery: { ...p.discovery, images: [], pages: [{ page: "/", like }] } });
  const { child } = p.start("discover", "--dry-run");
  await until(() => isLoading, "the browser to ask for the reference");
  child.kill("SIGKILL");
  await until(() => p.survivors().length === 0, "every process to end");
});

test("a page check refuses the work until the page has what its reference has", async (t) => {
  const p = await appWithGaps(t);
  const { app: page, start, pages } = p.discovery;
  p.agent("draft; say DONE");
  p.set({ workflow: "refine", checks: [{ page, like: pages[0].like, start }] });
  await p.runner(0);
  assert.equal(p.state(), "active//1");
  assert.match(p.history("iter-001"), /Missing: button "Export orders"\nScreenshot of/);
  assert.equal(p.list(".loop/logs/screenshots/t").length, 2);

  p.fix();
  await p.loop(0);
  assert.equal(p.state(), "done/completed/2");
  assert.deepEqual([p.survivors(), p.list(p.tmp)], [[], []]);
});

test("a missing browser or driver is named with its remedy, and the project's driver is used", async (t) => {
  const p = project(t);
  const page = await servePage(t, "<h1>Hello</h1>");
  const program = join(p.base, "installed/dist/page-check.js");
  p.write(join(p.base, "installed/package.json"), '{ "type": "module" }');
  cpSync(join(CHECKOUT, "dist/page-check.js"), program);
  const check = ["node", program, `--page=${page}`, `--like=${page}`];

  assert.match((await p.expect(1, [...check, "--browser=./none"])).all, /apt install chromium/);
  assert.match((await p.expect(1, check)).all, /npm install --save-dev playwright-core/);
  symlinkSync(join(CHECKOUT, "node_modules"), p.path("node_modules"));
  await p.expect(0, check);
});

test("a page check that is badly written is refused, with its line", async (t) => {
  const p = project(t);
  for (const [check, says] of [
    ["{ page: 'http://localhost/' }", /meta.yaml:3: checks\[0\].like is missing/],
    ["{ page: 'localhost:3000', like: 'http://localhost/' }", /page cannot be[\s\S]*a whole URL/],
    ["{ run: x, page: 'http://localhost/' }", /either `run`, or `page` and `like`/],
  ]) {
    p.write("tracks/t/meta.yaml", `id: t\nchecks:\n  - ${check}\n`);
    assert.match((await p.loop(1, "--dry-run")).all, says);
  }
});
