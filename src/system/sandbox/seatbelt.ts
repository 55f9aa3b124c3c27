import type { Mechanism, PathRule } from "./policy.ts";

// In a Seatbelt profile, the last rule that matches wins.
const BASE = `(version 1)
(allow default)
(deny file-write*)
(allow file-write* (regex #"^/dev/(null|zero|tty.*|ptmx|fd/.*|std(out|err)|dtracehelper)$"))
(deny signal)
(allow signal (target same-sandbox))
; These would start a program outside the sandbox, or open the keychain.
(deny appleevent-send lsopen job-creation)
(deny mach-lookup (global-name "com.apple.SecurityServer") (global-name "com.apple.securityd.xpc"))
(deny network-outbound)`;

const ANY_HOST = `(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))`;
const LOOPBACK_ONLY = `(allow network-outbound (remote ip "localhost:*"))`;

export const seatbelt: Mechanism = {
  name: "Seatbelt",
  program: "/usr/bin/sandbox-exec",
  remedy: "It is part of macOS, but cannot start inside another sandbox.",
  isTested: false,
  hasOwnLoopback: false,
  depth: 0,
  args: ({ rules, hasNetwork }) => [
    "-p",
    [BASE, hasNetwork ? ANY_HOST : LOOPBACK_ONLY, ...rules.flatMap(clausesFor)].join("\n"),
  ],
};

/** A hidden folder keeps its metadata readable, so that a path can still lead through it. */
function clausesFor({ path, access }: PathRule): string[] {
  const where = `(subpath ${JSON.stringify(path)})`;
  const verb = (isAllowed: boolean): string => (isAllowed ? "allow" : "deny");
  return [
    `(${verb(access === "read" || access === "write")} file-read-data ${where})`,
    `(${verb(access === "write")} file-write* network-outbound ${where})`,
  ];
}
