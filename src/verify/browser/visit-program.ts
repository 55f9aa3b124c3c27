// Opens pages for `snapshotPages`. It is bundled on its own, as dist/browser.js.

import { errorMessage, InputError } from "../../system/errors.ts";
import { writeJson } from "../../system/files.ts";
import type { SnapshotRequest } from "./snapshot-pages.ts";
import { visitAll } from "./visit.ts";

const { kit, visits, resultFile } = JSON.parse(process.argv[2] ?? "") as SnapshotRequest;

try {
  writeJson(resultFile, await visitAll(kit, visits));
} catch (error) {
  const remedy = error instanceof InputError ? `. ${error.remedy}` : "";
  process.stderr.write(`${errorMessage(error)}${remedy}\n`);
  process.exitCode = 1;
}
