// A real Node project with green tests and a backlog, and helpers to script a Player and a Coach.
import { project } from "./sandbox.ts";
import { FIXED_SUM, SUM_FILES } from "./sum-project.ts";
import { approval, byRole, reply } from "./verdicts.ts";

export const approve = (more) =>
  reply(approval({ criteria: [{ id: 1, met: true, evidence: ["package.json:1"] }], ...more }));
export const refuse = (decision, feedback = "Not like that.") => reply({ decision, feedback });

/** A Player that writes one file for its task. */
export const WRITES_FILE = 'echo "$TRACKLOOP_TASK $CALL" > "$TRACKLOOP_TASK.txt"; say DONE';

export function backlogProject(
  t,
  { player = WRITES_FILE, coach = approve(), tasks = ["one"], files, meta, ...options } = {},
) {
  const p = project(t, {
    agent: byRole({ player, coach }),
    files: {
      ...SUM_FILES,
      "src/sum.js": FIXED_SUM,
      "PRD.md": tasks.map((task) => `- [ ] ${task}\n`).join(""),
      ...files,
    },
    meta: { workflow: "tasks", memory: "use", backlog: "PRD.md", ...meta },
    ...options,
  });
  return Object.assign(p, {
    script: (scripts) => p.agent(byRole({ player, coach, ...scripts })),
    /** The subjects of the commits since the start, oldest first. */
    subjects: (ref = "HEAD") => p.sh(`git log --reverse --format=%s ${ref}`).split("\n").slice(1),
    filesIn: (ref) => p.sh(`git show --format= --name-only ${ref}`).split("\n").filter(Boolean),
    /** `git status`, without the track's own state. */
    changes: () => p.sh("git status --short -uall -- . ':!tracks'"),
  });
}
