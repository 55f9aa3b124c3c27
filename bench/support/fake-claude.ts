// A project whose `claude` is a few lines of shell, so that all of the time is the loop's own.

import { statSync } from "node:fs";
import { join } from "node:path";
import { project, type Sandbox } from "../../test/support/sandbox.ts";
import { untilExit } from "./measure.ts";

/** A reply that makes the loop continue. */
const MESSAGE = "## Reflection\nStep %s.\n\nSTATUS: CONTINUE";

const EVENTS = [
  { type: "assistant", message: { content: [{ type: "text", text: MESSAGE }] } },
  { type: "result", subtype: "success", result: MESSAGE },
];

function asFormat(event: object): string {
  return `${JSON.stringify(event)}\n`.replaceAll("\\", "\\\\");
}

/** The fake agent reads its prompt, edits one file, and runs `more`. $N is the call's number. */
export function fakeProject({ meta = {}, files = {}, more = "" } = {}): Sandbox {
  const p = project(untilExit, {
    registry: { agent: "claude" },
    meta,
    files: { "work.txt": "0\n", ...files },
  });
  const script = `#!/bin/sh
[ "$1" = --version ] && echo 2.0.0 && exit
cat > /dev/null
read N < work.txt
N=$((N + 1))
: > "$OUT/call-$N"
echo $N > work.txt
${more}
printf '${EVENTS.map(asFormat).join("")}' $N $N
`;
  p.write(join(p.bin, "claude"), script, 0o755);
  return p;
}

/** The mean time from one call of the agent to the next. It throws if a call never came. */
export function msPerIteration(p: Sandbox, from: number, to: number): number {
  const calledAt = (call: number): number => statSync(join(p.out, `call-${call}`)).mtimeMs;
  return (calledAt(to) - calledAt(from)) / (to - from);
}
