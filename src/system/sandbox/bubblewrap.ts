import { isFolder } from "../files.ts";
import type { Mechanism, PathRule } from "./policy.ts";

export const bubblewrap: Mechanism = {
  name: "bubblewrap",
  program: "bwrap",
  remedy:
    "Install the package `bubblewrap`. It needs user namespaces, which a container or AppArmor may forbid: see docs/sandbox.md.",
  isTested: true,
  hasOwnLoopback: true,
  depth: 2, // bwrap itself, and the init process of the sandbox
  args: ({ rules, hasNetwork, cwd }) => [
    // There is no --die-with-parent, which would kill the command with no time to clean up. The
    // executor and the watchdog end the init process, and the kernel then ends all that is inside.
    ...["--unshare-user", "--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL"],
    ...(hasNetwork ? [] : ["--unshare-net"]),
    ...["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"],
    ...rules.flatMap(mountFor),
    // Only now, since the folders had to take the mount points of the rules below them.
    ...rules.filter(hidesFolder).flatMap(({ path }) => ["--remount-ro", path]),
    ...["--chdir", cwd],
  ],
};

function mountFor({ path, access }: PathRule): string[] {
  if (access === "write") return ["--bind", path, path];
  if (access === "read") return ["--ro-bind-try", path, path];
  // Devices are off on this mount, so opening the file is refused.
  return isFolder(path) ? ["--tmpfs", path] : ["--ro-bind", "/dev/null", path];
}

function hidesFolder({ path, access }: PathRule): boolean {
  return access === "none" && isFolder(path);
}
