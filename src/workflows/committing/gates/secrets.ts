import { rememberSecrets } from "../../../store/known-secrets.ts";
import { shortList } from "../../../system/text.ts";
import { newSecrets } from "../../../verify/secret-scan.ts";
import type { Gate } from "./gate.ts";

/** Refuses work that adds a key, a token, or a value from one of the user's .env files. */
export const secrets: Gate = async ({ track, root, base, changes }) => {
  const places = await newSecrets({
    projectRoot: track.project.root,
    checkoutRoot: root,
    base,
    changes,
    onFound: (values) => rememberSecrets(track.project, values),
  });
  if (places.length === 0) return undefined;
  return {
    category: "secret",
    reason: `The change holds what looks like a secret, at ${shortList(places)}. Read it from the environment, or use an obvious dummy.`,
  };
};
