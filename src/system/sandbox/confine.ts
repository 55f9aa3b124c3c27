// Turns a command into one that runs inside the system's sandbox.

import { join } from "node:path";
import { MachineError } from "../errors.ts";
import { makeFolder, remove } from "../files.ts";
import { packageFile } from "../package.ts";
import { makeTemporaryFolder } from "../process/temporary.ts";
import { findProgram, SH } from "../shell.ts";
import { bubblewrap } from "./bubblewrap.ts";
import { proxyVariables } from "./hosts.ts";
import { inMountOrder, type Mechanism, rulesFor, type SandboxPolicy } from "./policy.ts";
import { seatbelt } from "./seatbelt.ts";

const MECHANISMS: Partial<Record<NodeJS.Platform, Mechanism>> = {
  linux: bubblewrap,
  darwin: seatbelt,
};

/** Undefined on a system that has none. */
export const mechanism = MECHANISMS[process.platform];

export interface Command {
  argv: string[];
  env: NodeJS.ProcessEnv;
  /** How many of the sandbox's processes stand above the command's own first one. */
  depth: number;
}

export interface ConfinedCommand extends Command {
  /** Call it once all the processes have ended. */
  close(): Promise<void>;
}

/** These make a program load other code. The sandbox's own program must not see them. */
const LOADER_VARIABLE = /^(LD|DYLD)_/;

export async function confine(
  { argv, env: given }: Command,
  cwd: string,
  policy: SandboxPolicy,
): Promise<ConfinedCommand> {
  const program = mechanism && findProgram(mechanism.program, "/");
  if (!mechanism || !program) throw new MachineError(missingMechanism());

  const scratch = makeTemporaryFolder("sandbox");
  const [temporary, socket] = [join(scratch, "tmp"), join(scratch, "proxy")];
  makeFolder(temporary);
  const hosts = Array.isArray(policy.network) ? policy.network : [];
  const proxy =
    hosts.length > 0 ? await (await import("./proxy.ts")).startProxy(hosts, socket) : undefined;
  const bridge =
    proxy && mechanism.hasOwnLoopback
      ? [process.execPath, packageFile("dist", "bridge.js"), socket, hosts.join()]
      : [];

  const variables = Object.entries({
    ...given,
    ...policy.env,
    ...(proxy && bridge.length === 0 && proxyVariables(proxy.port, hosts)),
    TMPDIR: temporary,
  }).filter(([, value]) => value !== undefined);
  const forLoader = variables.filter(([name]) => LOADER_VARIABLE.test(name));
  const rules = inMountOrder([...policy.rules, ...rulesFor("write", [scratch])]);
  return {
    argv: [
      ...[program, ...mechanism.args({ rules, hasNetwork: policy.network === true, cwd })],
      ...bridge,
      // Through a shell, so that a missing program gives the usual exit code.
      ...[SH, "-c", 'while [ "$1" != -- ]; do export "$1"; shift; done; shift; exec "$@"', "sh"],
      ...[...forLoader.map((pair) => pair.join("=")), "--", ...argv],
    ],
    env: Object.fromEntries(variables.filter((pair) => !forLoader.includes(pair))),
    depth: mechanism.depth + Number(bridge.length > 0),
    async close() {
      await proxy?.close();
      remove(scratch);
    },
  };
}

export function missingMechanism(): string {
  return mechanism
    ? `${mechanism.name} (${mechanism.program}) is not on the PATH`
    : `there is no sandbox for ${process.platform}`;
}
