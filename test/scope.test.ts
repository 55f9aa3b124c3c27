// Each row of a table is a small project in a folder of its own. The rows of a table share one
// repository and one audit, which keeps the suite quick.
import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { projectAt } from "../src/store/project.ts";
import { changedSignatures } from "../src/verify/scope/signatures.ts";
import { GitWorkspace } from "../src/workspace/git-workspace.ts";
import { Sandbox } from "./support/sandbox.ts";

/** A file is its text, or [before, after] with null where it does not exist. */
async function audit(t, files, root = ".") {
  const outside = process.env;
  t.after(() => {
    process.env = outside;
  });
  const box = new Sandbox(t);
  process.env = box.env; // for git, which the auditor starts from this process
  const entries = Object.entries(files).map(([path, text]) => [path, [text].flat()]);
  for (const [path, [before]] of entries) if (before !== null) box.write(path, before);
  box.commit();
  const { repository } = await projectAt(box.root);
  const workspace = new GitWorkspace(
    { root: box.path(root), tracksFolder: box.path("tracks") },
    repository,
    join(box.out, "snapshots"),
  );
  const from = await workspace.snapshot();
  for (const [path, [, after]] of entries) {
    if (after === null) fs.rmSync(box.path(path));
    else if (after !== undefined) box.write(path, after);
  }
  const to = await workspace.snapshot();
  return changedSignatures(workspace, { from, to }, await workspace.changes(from, to));
}

/** In `template`, «old|new» marks what the step changes. */
function edit(template) {
  return ["$1", "$2"].map((side) => template.replace(/«(.*?)\|(.*?)»/gs, side));
}

/** Rows are [behaviour, files, findings], and a finding reads "name: path:line path:line". */
function table(title, rows) {
  test(title, async (t) => {
    const files = rows.flatMap(([, own], row) =>
      Object.entries(own).map(([path, text]) => [`${row}/${path}`, text]),
    );
    const found = await audit(t, Object.fromEntries(files));
    for (const [row, [behaviour, , expected]] of rows.entries()) {
      const findings = found
        .filter(({ file }) => file.startsWith(`${row}/`))
        .map(({ name, after, callers }) => {
          const places = callers.map(({ path, line }) => ` ${path.replace(`${row}/`, "")}:${line}`);
          return `${name}${after ? "" : " (gone)"}:${places.join("")}`;
        });
      await t.test(behaviour, () => assert.deepEqual(findings, expected));
    }
  });
}

const TS_SUM = edit("export function sum(a: number«|, b?: number»): number { return a; }");

table("TypeScript", [
  [
    "a new optional parameter is caught, with callers under any name",
    {
      "a.ts": TS_SUM,
      "named.ts": 'import { sum } from "./a.js";\nsum(1);\n[1].map(sum);',
      "renamed.ts": 'import { sum as add } from "./a";\nconst s = `${add(1)}`;',
      "whole.ts": 'import * as a from "./a.ts";\na.sum(1);',
      "lazy.ts": 'async function f() {\nconst { sum } = await import("./a");\nsum(1);\n}',
      "old.ts": 'import a = require("./a");\na.sum(1);',
    },
    ["sum: lazy.ts:3 named.ts:2 named.ts:3 old.ts:2 renamed.ts:2 whole.ts:2"],
  ],
  [
    "comments, strings, keys and namesakes are not callers",
    {
      "a.ts": TS_SUM,
      "other.ts": "export function sum() {}\nsum();",
      "b.ts": 'import { sum } from "./other";\nsum();',
      "c.ts": `import { sum } from "./a";
      // sum(1)
      const o = { sum: "sum(1)" }; o.sum;
      function f(sum) { sum(1); }
      { const sum = () => 1; sum(); }`,
    },
    ["sum:"],
  ],
  [
    "bodies, private functions, layout and new exports are not signature changes",
    {
      "a.ts":
        edit(`export function f(«a: 'x', b: { c: 1; d: 2 }|\n a: "x", // why\n b: {c: 1, d: 2,},\n») { «|go()» }
      function hidden(«|a») {}
      «export function g(a: A) {}|export const g = (a: A) => {};»
      «export function h(a) {}|export const h = cached((a) => {});»
      export class C { private p(«|a») {} #q(«|a») {} constructor(«|private »a: A) {} }
      export function u(a: «{ b: 1; c: 2 }|{\n b: 1\n c: 2\n}») {}
      export interface u {}
      «|export function added() {}»`),
    },
    [],
  ],
  [
    "arrow functions, export lists and default exports are public",
    {
      "a.ts": edit(`export const f = async <T>(a: T«|, b: T») => a;
      function g(): «A|B» {}
      export { g as h };
      export default function main(«|a») {}`),
      "b.ts": 'import run, { f, h } from "./a";\nf(1);\nh();',
      "c.ts": 'import go from "./a";\ngo();',
    },
    ["f: b.ts:2", "default: c.ts:2", "h: b.ts:3"],
  ],
  [
    "an overload counts, and its implementation does not",
    {
      "a.ts": edit(`export function f(a: «A|B»): void;\nexport function f(a: any) {}
      export function g(a: A): void;\nexport function g(a: «any|unknown») {}`),
    },
    ["f:"],
  ],
  [
    "a constructor's callers make or extend the class",
    {
      "a.ts": edit("export class Cart { «|constructor(a: A) {}» }"),
      "b.ts":
        'import { Cart } from "./a";\nnew Cart();\nclass B extends Cart {}\nlet c: Cart;\nc instanceof Cart;',
    },
    ["Cart: b.ts:2 b.ts:3"],
  ],
  [
    "a method's callers import its module",
    {
      "a.ts": edit(
        "export class Cart { add(«|a») {} static of(«|a») {} }\nexport const make = () => 1;",
      ),
      "index.ts": 'export * from "./a";\nexport * from "./c";',
      "b.ts": `import { make, Cart } from ".";
      import lib from "lib";
      make().add();
      Cart.of();
      lib.add(); Array.of();
      class Own { add() { this.add(); } }`,
      "c.ts": "export const seen = new Set();",
      "d.ts": 'import { seen } from ".";\nseen.add(1);',
    },
    ["Cart.add: b.ts:3", "Cart.of: b.ts:4"],
  ],
  [
    "re-exports are followed, also under a new name",
    {
      "lib/a.ts": TS_SUM,
      "lib/index.ts":
        'export * from "./a";\nexport { sum as plus } from "./a";\nexport * as all from "./a";',
      "b.ts": 'import { plus } from "./lib";\nplus(1);',
      "c.ts": 'import { sum, all } from "./lib/index.js";\nsum(1);\nall.sum(1);',
    },
    ["sum: b.ts:2 c.ts:2 c.ts:3"],
  ],
  [
    "tsconfig paths and the repository's own packages are followed",
    {
      "base.json": '{ "compilerOptions": { "paths": { "@/*": ["./core/src/*"] } } } // note',
      "tsconfig.json": '{ "extends": "./base" }',
      "core/package.json": '{ "name": "@shop/core", "main": "dist/index.js" }',
      "core/src/index.ts": TS_SUM,
      "b.ts": 'import { sum } from "@/index";\nsum(1);',
      "c.ts": 'import { sum } from "@shop/core";\nsum(1);',
    },
    ["sum: b.ts:2 c.ts:2"],
  ],
  [
    "a renamed function or a deleted file breaks even a bare import",
    {
      "a.ts": edit("export function «f|g»() {}"),
      "gone.ts": ["export function h() {}", null],
      "b.ts": 'export { f } from "./a";\nimport { h } from "./gone";\nh();',
    },
    ["f (gone): b.ts:1", "h (gone): b.ts:3"],
  ],
  [
    "a function that moved but is still exported unchanged is not a signature change",
    {
      "a.ts": edit(`«export function f(a) {}\nexport function g(a) {}|export { f, g } from "./new";»
      import { Base } from "./new";
      export class C «{ m() {} }|extends Base {}»`),
      "new.ts": [
        null,
        "export function f(a) {}\nexport function g() {}\nexport class Base { m() {} }",
      ],
      "b.ts": 'import { f, g } from "./a";\nf(1);\ng(1);',
    },
    ["g: b.ts:3"],
  ],
  [
    "a component is called by its tag",
    {
      "a.tsx": edit("export const Box = ({ a«|, b» }: Props) => <p>{a}</p>;"),
      "b.tsx": 'import { Box } from "./a";\nconst x = <Box a="1">\nBox()\n</Box>;',
    },
    ["Box: b.tsx:2"],
  ],
]);

table("JavaScript", [
  [
    "an exported function is caught, and a body, a private function and a comment are not",
    {
      "a.mjs": edit(
        "export function f(«|a») {}\nexport const g = «x|(x)» => «1|2»;\nfunction p(«|a») {}",
      ),
      "b.js": 'import { f, g } from "./a.mjs";\n/* f() */ g();\nf.call(null);',
    },
    ["f: b.js:3"],
  ],
  [
    "CommonJS exports are public",
    {
      "a.js": edit(
        "function f(«|a») {}\nmodule.exports = { f, g(«|a») {} };\nexports.h = («|a») => {};",
      ),
      "b.js":
        'const { f: run } = require("./a");\nconst a = require("./a");\nrun();\na.g();\nrequire("./a").h();',
    },
    ["f: b.js:3", "g: b.js:4", "h: b.js:5"],
  ],
  [
    "a module that is itself a function is found without its name",
    {
      "lib/index.js": 'module.exports = require("./work");',
      "lib/work.js": edit("module.exports = function («|a») {};"),
      "lib/test/b.js": 'const run = require("..");\nrun();',
    },
    ["default: lib/test/b.js:2"],
  ],
  [
    "a default class has methods too",
    {
      "a.js": edit("export default class { save(«|a») {} }"),
      "b.js": 'import Store from "./a.js";\nnew Store().save();',
    },
    ["save: b.js:2"],
  ],
]);

const PY_SUM = edit("def total(a«|, b=0»):\n    return a\n");

table("Python", [
  [
    "a changed function is caught, however it is imported",
    {
      "src/shop/__init__.py": "from .cart import total as price\n",
      "src/shop/cart.py": PY_SUM,
      "src/shop/near.py": "from . import cart\ncart.total(1)\n",
      "a.py": "from shop.cart import (\n  total as t,\n)\nprint(f'{t(1)}')\n",
      "b.py": "import shop.cart\nshop.cart.total(1)\n",
      "c.py": "from shop import price\nprice(1)\n",
      "d.py": "from shop.cart import *\ntotal(1)\n",
    },
    ["total: a.py:4 b.py:2 c.py:2 d.py:2 src/shop/near.py:2"],
  ],
  [
    "comments, strings, keywords and namesakes are not callers",
    {
      "a.py": PY_SUM,
      "b.py":
        'from a import total\n# total(1)\nf("total(1)", total=1)\ndef g(total):\n  total(1)\ndef h():\n  total = 1\n  return total\n',
      "c.py": "from a import *\ndef total(): pass\ntotal()\n",
      "d.py": "from numbers import total\ntotal(1)\n",
    },
    ["total:"],
  ],
  [
    "bodies, private names and layout are not signature changes",
    {
      "a.py": edit(
        `def f(«a='x'|\n  a = "x",  # why\n»):\n  def inner(«|a»): pass\nf = cache(f)\ndef _p(«|a»): pass\nclass C:\n  def _m(self«|, a»): pass\n`,
      ),
    },
    [],
  ],
  [
    "a function is found after a with statement in parentheses",
    {
      "a.py": edit(
        "def f():\n  with (\n    a() as b,\n    c() as d,\n  ):\n    pass\ndef g(«|a»): pass\n",
      ),
    },
    ["g:"],
  ],
  [
    "__all__ says what is public",
    {
      "a.py": edit('__all__ = ["_f"]\ndef _f(«|a»): pass\ndef g(«|a»): pass\n'),
    },
    ["_f:"],
  ],
  [
    "constructors, dataclass fields and methods count",
    {
      "a.py": edit(
        "class C:\n  def __init__(self«|, a»): pass\n  def add(self«|, a»): pass\n@dataclass\nclass D:\n  x: int\n«|  y: int\n»",
      ),
      "b.py": "from a import C, D\nc = C()\nc.add()\nisinstance(c, C)\nclass E(C): pass\nD(1)\n",
      "c.py": "seen = set()\nseen.add(1)\n",
    },
    ["C: b.py:2 b.py:5", "C.add: b.py:3", "D: b.py:6"],
  ],
  [
    "a removed function counts, and one imported back does not",
    {
      "a.py": edit("«def f(): pass\ndef g(): pass|from new import g»\n"),
      "new.py": [null, "def g(): pass\n"],
      "b.py": "import a\na.f()\na.g()\n",
    },
    ["f (gone): b.py:2"],
  ],
]);

table("Go", [
  [
    "a changed function is caught, in its package and through any import",
    {
      "go.mod": "module example.com/shop\n",
      "go-cart/a.go": edit("package cart\nfunc Sum(a int«|, b int») int { return a }\n"),
      "go-cart/b.go": "package cart\nvar x = Sum(1)\n",
      "a.go": 'package main\nimport "example.com/shop/go-cart"\nfunc a() { cart.Sum(1) }\n',
      "b.go": 'package main\nimport c "example.com/shop/go-cart"\nfunc b() { c.Sum(1) }\n',
      "c.go": 'package main\nimport . "example.com/shop/go-cart"\nfunc c() { Sum(1) }\n',
      "d.go": 'package main\nimport "other.org/cart"\nfunc d() { cart.Sum(1) }\n',
    },
    ["Sum: a.go:3 b.go:3 c.go:3 go-cart/b.go:2"],
  ],
  [
    "comments, strings, fields and local names are not callers",
    {
      "a.go": edit("package a\nfunc Sum(«|a int») {}\n"),
      "b.go":
        'package a\n// Sum()\ntype T struct { Sum int }\nfunc f() { _ = T{Sum: 1}.Sum; g("Sum()"); Sum := g; Sum() }\n',
    },
    ["Sum:"],
  ],
  [
    "bodies, lower-case names, layout and moves within a package are not signature changes",
    {
      "a.go": edit(
        "package a\nfunc F(«a int|\n\ta int, // why\n») { «|g()» }\nfunc g(«|a int») {}\nfunc («s|t» *T) M() {}\n«func Moved() {}|»\n",
      ),
      "b.go": [null, "package a\nfunc Moved() {}\n"],
    },
    [],
  ],
  [
    "a method's callers import its package",
    {
      "go.mod": "module example.com/bank\n",
      "db/a.go": edit(
        "package db\nfunc (s *Store[T]) Get(«|k int») {}\ntype Putter interface { Put(«|k int») }\n",
      ),
      "a.go":
        'package main\nimport "example.com/bank/db"\nfunc a(p db.Putter) {\n\ts := db.New()\n\ts.Get()\n\tp.Put()\n}\n',
      "b.go": "package main\nfunc b(c Client) { c.Get() }\n",
    },
    ["Store.Get: a.go:5", "Putter.Put: a.go:6"],
  ],
]);

const RS_SUM = edit("pub(crate) fn sum(a: i32«|, b: i32») -> i32 { a }");

table("Rust", [
  [
    "a changed function is caught by any path, also inside macros",
    {
      "Cargo.toml": '[package]\nname = "my-shop"\n',
      "src/lib.rs": "mod a;\npub use a::sum as plus;\nfn f() { a::sum(1); }",
      "src/a.rs": RS_SUM,
      "src/b.rs":
        'use crate::a::{self, sum as add};\nfn f() {\nprintln!("{}", add(1));\nassert_eq!(a::sum(1), 1);\n}',
      "src/c/mod.rs": "use super::a::*;\nmod tests {\nuse super::*;\nfn t() { sum(1); }\n}",
      "tests/it.rs": "fn t() { my_shop::plus(1); }",
    },
    ["sum: src/b.rs:3 src/b.rs:4 src/c/mod.rs:4 src/lib.rs:3 tests/it.rs:1"],
  ],
  [
    "comments, strings and namesakes are not callers",
    {
      "lib.rs": "mod a;",
      "a.rs": RS_SUM,
      "b.rs":
        'use crate::a::sum;\n/// sum(1)\nfn f() { println!("sum(1)"); v.iter().sum(); let sum = 1; dbg!(sum); }',
      "c.rs": "use crate::a::*;\nfn sum() {}\nfn f() { sum(); other::sum(); }",
    },
    ["sum:"],
  ],
  [
    "bodies, private functions and layout are not signature changes",
    {
      "lib.rs": edit(
        "pub fn f<'a>(«a: &'a A, b: &'a B|\n mut a: &'a A, // why\n b: &'a B,\n») { «|g()» }\nfn g(«|a: A») {}\nimpl S { fn p(&self«|, a: A») {} }",
      ),
    },
    [],
  ],
  [
    "methods count, wherever their impl is",
    {
      "lib.rs": "pub struct Cart;",
      "a.rs": edit(
        "use crate::Cart;\nimpl Cart {\npub fn new(«|a: A») {}\npub fn add(&self«|, a: A») {}\n«pub fn moved() {}|»\n}",
      ),
      "new.rs": [null, "use super::*;\nimpl Cart { pub fn moved() {} }"],
      "b.rs": "use crate::Cart;\nfn f() {\nlet c = Cart::new();\nVec::new();\nassert!(c.add());\n}",
      "c.rs": "fn f(n: N) { n.add(); }",
    },
    ["Cart.new: b.rs:3", "Cart.add: b.rs:5"],
  ],
  [
    "a trait's method binds its callers and its implementations",
    {
      "lib.rs": "mod a;",
      "a.rs": edit("pub trait Shape { fn area(&self«|, a: A»); }"),
      "b.rs":
        "use crate::a::Shape;\nimpl Shape for S {\nfn area(&self) {}\n}\nfn f(s: S) { s.area(); }",
    },
    ["Shape.area: b.rs:3 b.rs:5"],
  ],
  [
    "a move needs a public re-export",
    {
      "lib.rs": "mod a;\nfn t() { a::f(); a::g(); }",
      "a.rs": edit("«pub fn f() {}\npub fn g() {}|pub use crate::new::f;\nuse crate::new::g;»"),
      "new.rs": [null, "pub fn f() {}\npub fn g() {}"],
    },
    ["g (gone): lib.rs:2"],
  ],
]);

table("files that cannot be understood", [
  [
    "broken, binary and huge files raise no alarm",
    {
      "broken.ts": ["export function f() {}", "export funct ((( f {"],
      "binary.py": ["def f(): pass\n", "\0\x01"],
      "huge.go": ["package a\nfunc F() {}\n", "// filler\n".repeat(60_000)],
      "deep.js": ["export function f() {}", `export const f = ${"(".repeat(5000)}`],
      "tsconfig.json": '{ "extends": "./tsconfig.json", ',
      "package.json": "[",
    },
    [],
  ],
  [
    "circular re-exports do not cause an endless loop",
    {
      "a.ts": edit(
        'export * from "./b";\n«export function f() {}|»\nconst x = { x };\nexport { x };',
      ),
      "b.ts": 'export * from "./a";',
      "c.ts": 'import { f } from "./b";\nf();',
    },
    ["f (gone): c.ts:2"],
  ],
  ["dependencies are left out", { "node_modules/a/index.ts": TS_SUM }, []],
]);

test("a finding gives both signatures, and paths from the project's root", async (t) => {
  const files = { "app/a.ts": TS_SUM, "tool é.ts": 'import { sum } from "./app/a";\nsum(1);' };
  assert.deepEqual(await audit(t, files, "app"), [
    {
      file: "a.ts",
      name: "sum",
      before: "sum(a: number): number",
      after: "sum(a: number, b?: number): number",
      callers: [{ path: "../tool é.ts", line: 2 }],
    },
  ]);
});
