// Workers push unreviewed work to the remote, so it is scanned for secrets first.

import type { Repository } from "../store/project.ts";
import { InputError } from "../system/errors.ts";
import { git } from "../system/git.ts";
import { secretsIn } from "../system/redact.ts";
import { shortList } from "../system/text.ts";
import { holdsEnvSecret, newSecrets } from "../verify/secret-scan.ts";
import type { GitWorkspace } from "../workspace/git-workspace.ts";

/** `now` is a snapshot of the working tree. Secrets that are committed already are ignored. */
export async function refuseSecrets(workspace: GitWorkspace, now: string): Promise<void> {
  const { root } = workspace;
  const changes = await workspace.changes("HEAD", now);
  const places = await newSecrets({ projectRoot: root, checkoutRoot: root, base: "HEAD", changes });
  if (places.length > 0) throw refusal(`at ${shortList(places)}`);
}

/** Scans a parked task's work, which is in a saved ref and no longer in the working tree. */
export async function refuseSecretsInSaved({ top }: Repository, ref: string): Promise<void> {
  const args = ["diff-tree", "-r", "-p", "-U0", "--text", "--diff-filter=d", "HEAD", ref];
  const lines = (await git(args, { cwd: top })).split("\n");
  const added = lines.filter((line) => line.startsWith("+")).map((line) => line.slice(1));
  const text = added.join("\n");
  const secrets = [...secretsIn(text).keys()];
  if (secrets.some((secret) => !secret.includes("EXAMPLE")) || (await holdsEnvSecret(top, text))) {
    throw refusal("in the work of a parked task");
  }
}

function refusal(where: string): InputError {
  return new InputError(
    `nothing was pushed, since there is what looks like a secret ${where}`,
    "If it is yours, read it from the environment. If the agent wrote it, say so with `./loop note`, and submit again.",
  );
}
