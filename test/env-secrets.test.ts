import assert from "node:assert/strict";
import { join } from "node:path";
import { type TestContext, test } from "node:test";
import { holdsEnvSecret, newSecrets } from "../src/verify/secret-scan.ts";
import { backlogProject } from "./support/backlog-project.ts";
import { Sandbox } from "./support/sandbox.ts";

const PASSWORD = "Zq8vR2mXw91kLp";
const ENV = `DEBUG=true
PORT=5432
DB_HOST=localhost
APP_NAME=storefront
POSTGRES_PASSWORD=postgres
SESSION_SECRET=change-me-please
SHARED_KEY=known-to-everyone
TOKEN_URL=https://login.invalid/token
MAX_TOKENS=10000000
export DB_PASSWORD="${PASSWORD}" # the real one
# OLD_PASSWORD=Lk19wXm2Rv8qZ
DATABASE_URL=mysql://app:t0ps3cretpw@db.invalid/shop
WEBHOOK=https://hooks.invalid/B7x9Qw2LmN4pR8sT1vY6zA3c
`;

function projectWith(t: TestContext, untracked: Record<string, string>): Sandbox {
  const p = new Sandbox(t);
  p.write(".gitignore", ".env\n.env.local\nprivate/\n");
  p.write(".env.example", "SHARED_KEY=known-to-everyone\n");
  p.commit();
  for (const [path, text] of Object.entries(untracked)) p.write(path, text);
  return p;
}

/** Writes the files into `checkoutRoot`, and scans them as new ones. */
function scan(p: Sandbox, files: Record<string, string>, checkoutRoot = p.root): Promise<string[]> {
  for (const [path, text] of Object.entries(files)) p.write(join(checkoutRoot, path), text);
  const changes = Object.keys(files).map((path) => ({ path, before: undefined, after: "new" }));
  return newSecrets({ projectRoot: p.root, checkoutRoot, base: "HEAD", changes });
}

test("a secret from .env is found by its value, and named by its variable", async (t) => {
  const p = projectWith(t, { ".env": ENV });
  const code = [PASSWORD, "Lk19wXm2Rv8qZ", "t0ps3cretpw", "B7x9Qw2LmN4pR8sT1vY6zA3c"];
  assert.deepEqual((await scan(p, { "a.js": code.map((each) => `"${each}"`).join("\n") })).sort(), [
    "a.js:1 (DB_PASSWORD from .env)",
    "a.js:2 (OLD_PASSWORD from .env)",
    "a.js:3 (DATABASE_URL from .env)",
    "a.js:4 (WEBHOOK from .env)",
  ]);
  assert.equal(await holdsEnvSecret(p.root, `+${PASSWORD}`), true);
});

test("ordinary values, placeholders and committed values raise no alarm", async (t) => {
  const p = projectWith(t, { ".env": ENV });
  const harmless = ENV.split("\n").slice(0, 9).join("\n");
  const files = { "README.md": harmless, ".env.test": "API_KEY=only-for-the-tests\n" };
  assert.deepEqual(await scan(p, files), []);
  assert.equal(await holdsEnvSecret(p.root, harmless), false);
});

test("a copy is refused even where no value looks secret, unless it gives nothing away", async (t) => {
  const text = "PORT=80\nOWNER=jo@corp.invalid\n";
  const p = projectWith(t, { ".env": text, ".env.local": "PORT=80\nDEBUG=true\n" });
  const files = { "old.txt": `# saved\n${text}`, ".env.sample": text, b: "PORT=80\nDEBUG=true" };
  assert.deepEqual(await scan(p, files), ["old.txt (a copy of .env)"]);
});

test("the user's .env files count at any depth, when the change is in another checkout", async (t) => {
  const p = projectWith(t, {
    "apps/web/.env.local": `API_KEY=${PASSWORD}\nA=b\n`,
    "private/.env.production": 'SIGNING_KEY="first-line-of-it\\nsecond-line"\nA=b\n',
    ".env/bin/python": "",
  });
  const checkout = join(p.base, "checkout");
  p.sh(`git clone -q . ${checkout}`);
  const files = { "a.txt": PASSWORD, "b.json": JSON.stringify("first-line-of-it\nsecond-line") };
  assert.deepEqual(await scan(p, files, checkout), [
    "a.txt:1 (API_KEY from apps/web/.env.local)",
    "b.json:1 (SIGNING_KEY from private/.env.production)",
  ]);
});

test("a task that copies .env is refused before the Coach, and the value is not shown", async (t) => {
  const player = `if [ $CALL = 1 ]; then cp .env .env.bak; else rm .env.bak; ln -s .env link; fi
    echo done > one.txt; say DONE`;
  const files = { ".gitignore": ".env\n", ".env": ENV };
  const p = backlogProject(t, { player, files, meta: { checks: ["true"] } });
  const { all } = await p.loop(0);
  assert.match(
    p.history("iter-001"),
    /tests: not tested \(the work was refused before the checks\)/,
  );

  assert.deepEqual(p.calls(), ["player", "player", "coach"]);
  assert.match(p.prompt(2), /\.env\.bak \(a copy of \.env\)/);
  const stored = p.sh("cat tracks/t/history/* .loop/state.jsonl; git log -p");
  assert.ok(![all, stored, p.prompt(2)].some((text) => text.includes(PASSWORD)));
});
