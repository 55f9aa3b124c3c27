import { readFileSync } from "node:fs";
import { join } from "node:path";
import { CHECKOUT, project } from "./sandbox.ts";

/** What a real CLI printed in one scenario, against a scripted server. */
export function recording(cli, scenario) {
  return JSON.parse(readFileSync(join(CHECKOUT, "test/fixtures", `${cli}.json`), "utf8"))[scenario];
}

/**
 * A project whose agent is driven by the `type` adapter, and prints the given output after running
 * `before`.
 */
export function replaying(
  t,
  type,
  { stdout = "", stderr = "", exit = 0 },
  { before = "draft", meta, ...options } = {},
) {
  const agent = `printf '%s\\n' "$@" > "$OUT/args"; ${before}; cat "$OUT/stdout"; cat "$OUT/stderr" >&2; exit ${exit}`;
  const p = project(t, { agent, meta, ...options });
  p.write(join(p.out, "stdout"), stdout);
  p.write(join(p.out, "stderr"), stderr);
  p.set({ agent: "cli", agents: { cli: { type, command: [join(p.base, "agent.sh")] } } });
  return p;
}
