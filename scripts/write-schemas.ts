// Writes schemas/ from the settings' own schema. A test fails while it is out of date.

import { format } from "prettier";
import { jsonSchemas } from "../src/store/settings/json-schema.ts";
import { writeAtomic } from "../src/system/files.ts";
import { packageFile } from "../src/system/package.ts";

for (const [name, schema] of Object.entries(jsonSchemas())) {
  // `init` copies these into projects, where they must pass `prettier --check`.
  const text = await format(JSON.stringify(schema, null, 2), { parser: "json" });
  writeAtomic(packageFile("schemas", name), text);
}
