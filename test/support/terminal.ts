import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { findTool, until } from "./sandbox.ts";

export const needsTmux = { skip: !findTool("tmux") && "needs tmux" };

/** A shell in a real terminal. */
export function terminal(box, env = {}) {
  const tmux = (...args) =>
    execFileSync(findTool("tmux"), ["-u", "-S", join(box.base, "tmux"), ...args], {
      env: { ...box.env, ...env, PS1: "$ " },
      cwd: box.root,
      encoding: "utf8",
    });
  symlinkSync(box.env.LOOP, join(box.bin, "trackloop"));
  tmux("new-session", "-d", "-x", "100", "-y", "40", "sh");
  const screen = (...flags) =>
    tmux("capture-pane", "-p", "-J", "-S", "-", ...flags)
      .replace(/ +$/gm, "")
      .trimEnd();
  const shows = (pattern) =>
    until(() => pattern.test(screen()), `${pattern} on the screen`).catch(() =>
      assert.match(screen(), pattern),
    );
  const type = (line) => tmux("send-keys", "-l", `${line}\n`);
  return {
    tmux,
    screen,
    shows,
    type,
    /** Types a command, and returns the next one, which must be the last thing that it prints. */
    async run(line) {
      type(`printf '\\033[H\\033[2J\\033[3J'; ${line}; echo "[$?]"`);
      await shows(/\[\d+\]\n[$#]$/);
      const [, next, code] =
        /Next: +(.*)\n\[(\d+)\]\n[$#]$/.exec(screen()) ?? assert.fail(screen());
      type("printf '\\033[H\\033[2J\\033[3J'");
      await shows(/^[$#]$/);
      return { next, code: Number(code) };
    },
  };
}
