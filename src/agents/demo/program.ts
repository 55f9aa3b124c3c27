// The demo agent: a separate program, bundled as dist/demo.js, and started like any other agent.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { editDraft } from "./edit.ts";

const { TRACKLOOP_ROLE, TRACKLOOP_ARTIFACT, TRACKLOOP_TRACK_DIR } = process.env;

if (TRACKLOOP_ROLE === "refiner" && TRACKLOOP_ARTIFACT && TRACKLOOP_TRACK_DIR) {
  const prompt = readFileSync(0, "utf8");
  const latest = /^The latest draft is `(.+?)`/m.exec(prompt)?.[1];
  const turn = editDraft(
    prompt,
    latest && existsSync(latest) ? readFileSync(latest, "utf8") : undefined,
  );
  if (turn.draft !== undefined) writeFileSync(TRACKLOOP_ARTIFACT, turn.draft);
  writeFileSync(join(TRACKLOOP_TRACK_DIR, "next.md"), `${turn.next}\n`);

  const validation = "None: I follow fixed rules, and leave the judging to the checks.";
  process.stdout.write(
    `## Reflection\n${turn.reflection}\n\n## Validation\n${validation}\n\nSTATUS: ${turn.status}\n`,
  );
} else if (TRACKLOOP_ROLE === "curator") {
  // The demo agent has no lessons to record.
  process.stdout.write('{ "observations": [] }\n');
} else {
  process.stderr.write(
    `The demo agent only edits drafts. The ${TRACKLOOP_ROLE} role needs a real agent.\n`,
  );
  process.exitCode = 1;
}
