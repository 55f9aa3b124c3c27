// Saves a sandbox's files as one JSON document, and restores them in a new sandbox.

import { isUtf8 } from "node:buffer";
import fs from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { hashOf } from "../../src/system/hash.ts";
import { CHECKOUT, Sandbox } from "./sandbox.ts";

const KEPT = ["project", "home", "remote.git"];
const LEFT_OUT = /\.sample$|\/\.loop\/(cache|program)|^home\/\.npm/;

export function sampleFile(version, name) {
  return join(CHECKOUT, "test/fixtures", `version-${version}`, `${name}.json`);
}

/** Each text that depends on the sandbox's path, paired with its placeholder. */
function placeholders({ base, root }) {
  return [
    [base, "<base>"],
    [hashOf(root), "<root hash>"],
    [`project-${hashOf(root).slice(0, 8)}`, "project-<short hash>"],
  ];
}

export function serializeSandbox(box) {
  const pairs = [...placeholders(box), [`@${hostname()}`, "@another-host"]];
  const portable = (text) => pairs.reduce((all, [from, to]) => all.replaceAll(from, to), text);
  const entryOf = (file) => {
    if (fs.statSync(file).isDirectory()) return { folder: true };
    const bytes = fs.readFileSync(file);
    const isText = isUtf8(bytes) && !bytes.includes(0);
    return isText ? { text: portable(String(bytes)) } : { base64: bytes.toString("base64") };
  };
  const paths = fs
    .readdirSync(box.base, { recursive: true })
    .filter((path) => KEPT.includes(path.split("/")[0]) && !LEFT_OUT.test(path))
    .sort();
  const lines = paths.map(
    (path) => `${JSON.stringify(portable(path))}: ${JSON.stringify(entryOf(join(box.base, path)))}`,
  );
  return `{\n${lines.join(",\n")}\n}\n`;
}

/** The restored files are dated an hour ago, so that any lock among them counts as stale. */
export function restoreSample(t, version, name) {
  const box = new Sandbox(t);
  const local = (text) =>
    placeholders(box).reduce((all, [to, from]) => all.replaceAll(from, to), text);
  const anHourAgo = new Date(Date.now() - 3_600_000);
  const entries = JSON.parse(fs.readFileSync(sampleFile(version, name), "utf8"));
  for (const [path, { folder, text, base64 }] of Object.entries(entries)) {
    const file = join(box.base, local(path));
    if (folder) fs.mkdirSync(file, { recursive: true });
    else box.write(file, text === undefined ? Buffer.from(base64, "base64") : local(text));
    fs.utimesSync(file, anHourAgo, anHourAgo);
  }
  return box;
}
