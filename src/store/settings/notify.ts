import * as z from "zod/mini";
import { isWebAddress } from "../../system/web-address.ts";
import { described } from "./fields.ts";

const VARIABLE = /^\$(?:(\w+)|\{(\w+)\})$/;

const address = z
  .string()
  .check(
    z.refine(
      (text) => isWebAddress(text) || VARIABLE.test(text),
      "a whole URL, or a variable such as $SLACK_URL",
    ),
  );

export const notifySettings = z.object({
  ntfy: described(address, "The URL of an ntfy topic, or a $VARIABLE that holds it."),
  webhook: described(
    address,
    "A webhook, such as Slack's or Discord's, or a $VARIABLE that holds it.",
  ),
  desktop: described(z.boolean(), "Show a notification on this machine."),
});
export type NotifySettings = z.infer<typeof notifySettings>;

/** The variable's name, if the setting is one. */
export function variableIn(written: string | undefined): string | undefined {
  const [, plain, inBraces] = VARIABLE.exec(written ?? "") ?? [];
  return plain ?? inBraces;
}

/** Undefined if the setting, or its variable, is unset. */
export function addressFrom(written: string | undefined): string | undefined {
  const variable = variableIn(written);
  return variable ? process.env[variable]?.trim() || undefined : written;
}
