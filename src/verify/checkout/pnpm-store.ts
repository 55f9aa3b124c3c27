// pnpm notes in node_modules which store filled it, and refuses to add a package from another. A
// checkout has another store than the user's folder if it is in the sandbox, or on another disk.

import { readFileSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { plainCheck } from "../../store/settings/resolve.ts";
import { isFile, writeAtomic } from "../../system/files.ts";
import { stampOfTree } from "../../workspace/checkout/copy.ts";
import type { Copies } from "../../workspace/checkout/dependencies.ts";
import { type CheckContext, excerptOf, runCheck } from "../checks.ts";

/** The file holds YAML or JSON, depending on pnpm's version. */
const STORE_FIELD = /(?<=^ *"?storeDir"?: ).*?(?=,?$)/m;

/** Makes each copied node_modules name the store that pnpm uses in `context`. */
export async function adoptPnpmStore(
  top: string,
  copies: Copies,
  context: CheckContext,
): Promise<Copies> {
  const storeFor = context.sandbox ? "sandbox" : "unconfined";
  const adopted = { ...copies };
  for (const [path, record] of Object.entries(copies)) {
    const folder = join(top, path);
    const file = join(folder, ".modules.yaml");
    if (record.storeFor === storeFor || !isFile(file)) continue;

    const asked = await runCheck(plainCheck("pnpm store path"), {
      ...context,
      cwd: dirname(folder),
    });
    const store = excerptOf(asked).split("\n").findLast(isAbsolute);
    // If pnpm does not run here, the command that needs it will say so.
    if (!asked.passed || !store) continue;
    writeAtomic(
      file,
      readFileSync(file, "utf8").replace(STORE_FIELD, () => JSON.stringify(store)),
    );
    adopted[path] = { ...record, storeFor, copy: await stampOfTree(folder) };
  }
  return adopted;
}
