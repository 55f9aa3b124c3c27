// For tests that run the manual's commands exactly as they are printed.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { approve, WRITES_FILE } from "./backlog-project.ts";
import { CHECKOUT } from "./sandbox.ts";
import { FIXED_SUM, SUM_FILES } from "./sum-project.ts";
import { byRole } from "./verdicts.ts";

/** Answers in the format of the `claude` CLI, and leaves the work to the scripted agent. */
const SCRIPTED_CLAUDE = `#!/bin/sh
[ "$1" = --version ] && echo 2.0.0 && exit
"$OUT/../agent.sh" | node -p 'JSON.stringify({ type: "result", result: fs.readFileSync(0, "utf8") })'
`;

/** The text of each `sh` code block on a page. */
export function shellBlocks(page) {
  const text = readFileSync(join(CHECKOUT, page), "utf8");
  return [...text.matchAll(/^```sh\n([\s\S]*?)^```/gm)].map(([, lines]) => lines);
}

/** Gives the sandbox what the manual assumes: a repository with passing tests, and an agent CLI. */
export function setUpNewcomer(box, roles = { player: WRITES_FILE, coach: approve() }) {
  const files = { ...SUM_FILES, "src/sum.js": FIXED_SUM };
  for (const [file, text] of Object.entries(files)) box.write(file, text);
  box.commit();
  box.write(join(box.bin, "claude"), SCRIPTED_CLAUDE, 0o755);
  box.agent(byRole(roles));
}
