// Guesses from a failed command's output that the sandbox was in its way, and names the setting.

import { isInside } from "../files.ts";
import type { SandboxPolicy } from "./policy.ts";

const CANNOT_WRITE = /read-only file ?system|\bEROFS\b/i;
const CANNOT_CONNECT =
  /\b(ENETUNREACH|EAI_AGAIN|ENOTFOUND|ECONNREFUSED)\b|network is unreachable|(could not|couldn't|failed to) (resolve|connect)|name resolution|connection refused|fetch failed|sandbox\.network|tunnel.*\b403\b/i;
const CANNOT_READ = /permission denied|not permitted|no such file|\b(EACCES|EPERM|ENOENT)\b/i;

/** Undefined if nothing in the output points to the sandbox. */
export function explainDenial(output: string, policy: SandboxPolicy): string | undefined {
  const { network, withheld } = policy;
  if (CANNOT_WRITE.test(output)) {
    return "The sandbox refused a write. If it is needed, list its folder under `sandbox.write`.";
  }
  const hidden = CANNOT_READ.test(output) && hiddenPathIn(output, policy);
  if (hidden)
    return `The sandbox hides ${hidden}. If it is needed, list it under \`sandbox.read\`.`;
  const variable = withheld.find((name) => output.includes(name));
  if (variable) {
    return `The sandbox leaves out ${variable}. If it is needed, list it under \`sandbox.env\`.`;
  }
  return network !== true && CANNOT_CONNECT.test(output)
    ? "The sandbox restricts the network. If a host is needed, list it under `sandbox.network`."
    : undefined;
}

function hiddenPathIn(output: string, { rules }: SandboxPolicy): string | undefined {
  const ruleOf = (path: string): string | undefined =>
    rules
      .filter((rule) => isInside(rule.path, path))
      .sort((a, b) => a.path.length - b.path.length)
      .at(-1)?.access;
  const complaints = output.split("\n").filter((line) => CANNOT_READ.test(line));
  const paths = complaints.flatMap((line) => line.match(/(?<![\w.])\/[^\s:'"`,)]+/g) ?? []);
  return paths.find((path) => ruleOf(path) === "none");
}
