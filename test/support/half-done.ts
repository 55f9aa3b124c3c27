// What the `tasks-*` samples have in common, for the script that records them and the tests that
// finish them. The samples never change, so these values must not change either.

export const TASKS = ["one", "two", "three"];

/** Each task has a tracked file to edit and another to delete. */
export const TASK_FILES = {
  ".gitignore": "node_modules/\n.env\n",
  ...Object.fromEntries(
    TASKS.flatMap((task) => [
      [`${task}/edited.txt`, "as it was\n"],
      [`${task}/deleted.txt`, "as it was\n"],
    ]),
  ),
};

/** The first half of a task. Only the recorded Player does it, so a test notices if it is lost. */
export const BEGINS = `echo begun > $TRACKLOOP_TASK/added.txt
echo begun > $TRACKLOOP_TASK/edited.txt
rm $TRACKLOOP_TASK/deleted.txt`;

/** The second half, which may be repeated. */
export const FINISHES = "echo finished > $TRACKLOOP_TASK/finished.txt";

/** The user's own files: one is untracked, and the others are ignored. */
export const USERS_FILES = {
  "ideas.txt": "not for committing\n",
  ".env": "COLOUR=mine\n",
  "node_modules/dep/index.js": "// installed\n",
};

/** Gives the user files, a stash and a branch of their own. */
export function addUsersWork(p) {
  p.sh("git branch mine && echo '// stashed' >> src/sum.js && git stash -q");
  for (const [file, content] of Object.entries(USERS_FILES)) p.write(file, content);
}
