import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { after, test } from "node:test";
import { parse, stringify } from "yaml";
import { WRITES_FILE } from "../support/backlog-project.ts";
import { startGitea } from "../support/forge/gitea.ts";
import { forgeProject } from "../support/forge/project.ts";
import { forgeSuite } from "../support/forge/suite.ts";
import { CHECKOUT, findTool, jsonLines, until } from "../support/sandbox.ts";
import { listen, needsServer } from "../support/servers.ts";

let gitea;
function started() {
  gitea ??= startGitea();
  return gitea;
}
after(async () => (await gitea)?.stop());

forgeSuite(started, needsServer("gitea"));

test(
  "issues are worked in a repository that takes no pull requests",
  needsServer("gitea"),
  async (t) => {
    const meta = { backlog: "issues:ready" };
    const p = await forgeProject(t, await started(), { player: WRITES_FILE, meta });
    await p.repo.turnOffPulls();
    await p.wish("Export");
    await p.run(0);
    assert.deepEqual(p.subjects().slice(-1), ["Export"]);
    assert.match((await p.run(1, "pr")).all, /answered 404[\s\S]*\/pulls exists/);
  },
);

test("a Gitea that was told from `origin` may be down later", needsServer("gitea"), async (t) => {
  const p = await forgeProject(t, await started(), { meta: { backlog: "issues:ready" } });
  const { forge, ...registry } = parse(p.read("tracks.yaml"));
  p.write("tracks.yaml", stringify(registry));
  p.sh(`git remote set-url origin ${forge.url}/${forge.repo}.git`);
  await p.wish("Export");
  await p.run(8, "--budget-iterations", "0");
  p.relay.drops = () => true;
  assert.match((await p.run(0)).all, /The forge cannot be used/);
  assert.equal(p.subjects().at(-1), "Export");
});

const NIGHT = `[ $TRACKLOOP_MODEL != first ] || { echo "You've hit your usage limit. Try again in 3 hours." >&2; exit 1; }
touch "$HOME/escaped" 2>/dev/null
case $TRACKLOOP_TASK in
  issue-1) if grep -q skip test/*.js; then git checkout -q test; ${WRITES_FILE}
    else sed -i 's/^test(/test.skip(/' test/*.js; say DONE; fi ;;
  issue-3) [ -e "$OUT/ready" ] || { ready; await_go; }; ${WRITES_FILE} ;;
  ci-*) touch fixed; say DONE ;;
  *) ${WRITES_FILE} ;;
esac`;

test("a whole night, from the installed package", {
  skip: needsServer("gitea").skip || (!findTool("bwrap") && "bubblewrap is not installed"),
}, async (t) => {
  const messages = [];
  const webhook = await listen(t, async (request, response) => {
    messages.push(await json(request));
    response.end();
  });
  const settings = {
    ...{
      checks: ["node --test"],
      isolate: true,
      parallel: 3,
      pr: true,
      test_changes: "forbid",
      notify: { webhook },
    },
    models: { code: ["first", "second"].map((model) => ({ agent: "scripted", model })) },
  };
  const p = await forgeProject(t, await started(), { player: NIGHT, settings });
  p.addTools("bwrap");
  p.write(
    "tracks.yaml",
    stringify({ ...parse(p.read("tracks.yaml")), sandbox: { write: [p.out] } }),
  );
  const pack = ["pack", "--silent", "--ignore-scripts", "--pack-destination", p.base];
  const archive = execFileSync("npm", pack, { cwd: CHECKOUT, encoding: "utf8" }).trim();
  p.sh(`npm install -g --offline --omit=optional --prefix .. ../${archive}`);
  const loop = (code, ...args) => p.expect(code, [join(p.root, "loop"), ...args]);

  for (const title of ["Export", "Import", "Print"]) await p.wish(title);
  await p.expect(0, [join(p.bin, "trackloop"), "init", "--from", "issues:ready"]);
  await loop(0, "use", "issues-ready");
  const killed = p.spawn([join(p.root, "loop")]);
  await p.ready();
  await until(() => p.exists("issue-1.txt"), "the first task to land");
  killed.child.kill("SIGKILL");
  const { all } = await killed.done;
  await until(() => p.survivors().length === 0, "the watchdog to end the agents");
  assert.match(all, /sandbox/i);
  assert.match(all, /usage limit/);

  await loop(0);
  const report = jsonLines((await loop(0, "report", "--json")).stdout).at(-1);
  assert.deepEqual(report.landed.map(({ id }) => id).sort(), ["issue-1", "issue-2", "issue-3"]);
  const refused = report.landed
    .find(({ id }) => id === "issue-1")
    .attempts.find(({ result }) => result === "refused");
  assert.match(refused.reason, /test/);
  const [pull] = await p.repo.pulls();
  assert.match(pull.body, /Closes #1\nCloses #2\nCloses #3\n/);
  assert.ok(messages.at(-1).text.includes(pull.html_url));

  p.relay.ci = (sha) =>
    p.sh(`git ls-tree ${sha} fixed`) ? ["success", ""] : ["failure", "a file is missing"];
  assert.match((await loop(0, "pr", "--follow")).stdout, /1 check passed/);
  assert.equal(
    p.sh("git diff --name-only origin/main origin/loop/issues-ready"),
    "fixed\nissue-1.txt\nissue-2.txt\nissue-3.txt",
  );
  assert.deepEqual([p.exists(join(p.home, "escaped")), p.survivors()], [false, []]);
});
