// Web search through a command of the user's, which is run once for each query.

import { join } from "node:path";
import * as z from "zod/mini";
import { plainCheck } from "../../../store/settings/resolve.ts";
import { isMapping } from "../../../store/settings/tidy.ts";
import { remove } from "../../../system/files.ts";
import { LARGEST_REPLY, REQUEST_TIMEOUT_MS } from "../../../system/http.ts";
import { makeTemporaryFolder } from "../../../system/process/temporary.ts";
import { KIB, MIB, oneLine, readTail, sizeOf } from "../../../system/text.ts";
import { resultInWords, runCheck } from "../../../verify/checks.ts";
import type { Find, Search } from "../finder.ts";
import { webAddress } from "./addresses.ts";
import { fromEach, itemsIn, PAGE_SIZE, parsedJson, plainText } from "./replies.ts";

interface SearchCommand {
  command: string;
  timeout: number | undefined;
}

/** `title` is the only field that all search tools have in common. */
const resultSchema = z.looseObject({ title: z.string() });
const LINK_FIELDS = ["url", "link", "href"];
const SUMMARY_FIELDS = ["snippet", "summary", "description", "abstract", "content", "body"];

export function searchByCommand(
  command: SearchCommand,
  queries: string[],
  search: Search,
): AsyncIterable<Find> {
  return fromEach(queries, search.signal, async function* (query) {
    yield* findsIn((await outputFor(command, query, search)).trim()).slice(0, PAGE_SIZE);
  });
}

async function outputFor(
  { command, timeout = REQUEST_TIMEOUT_MS }: SearchCommand,
  query: string,
  { project, signal }: Search,
): Promise<string> {
  const outputFolder = makeTemporaryFolder("search");
  const errors = join(outputFolder, "stderr");
  // `runCheck` merges stdout and stderr, so divert stderr: a progress meter would break the JSON.
  const check = { ...plainCheck(`exec 2>"$TRACKLOOP_STDERR"\n${command}`), timeoutMs: timeout };
  // A model wrote the query, so it goes in a variable, without any leading "-" or "@".
  const env = {
    TRACKLOOP_QUERY: oneLine(query, 500).replace(/^[-@ ]+/, ""),
    TRACKLOOP_STDERR: errors,
  };
  try {
    const result = await runCheck(check, { cwd: project.root, env, signal, outputFolder });
    if (!result.passed) {
      const said = oneLine(readTail(errors, 4 * KIB));
      throw new Error(`the search command ${resultInWords(result)}${said && `: ${said}`}`);
    }
    if (sizeOf(result.outputFile) > LARGEST_REPLY) {
      throw new Error(`the search command printed over ${LARGEST_REPLY / MIB} MiB`);
    }
    return readTail(result.outputFile, LARGEST_REPLY);
  } finally {
    remove(outputFolder);
  }
}

function findsIn(output: string): Find[] {
  const lines = output.split("\n").filter((line) => line.trim());
  if (!/^(\{|\[\s*[{\]])/.test(output)) return lines.flatMap(lineAsFind);

  const results = listIn(parsedJson(output)) ?? lines.map(parsedJson);
  return itemsIn(results, resultSchema).map((result) => {
    const first = (fields: string[]): string | undefined =>
      fields.map((field) => result[field]).find((value) => typeof value === "string");
    const link = webAddress(first(LINK_FIELDS));
    return {
      key: link ?? result.title,
      title: result.title,
      detail: plainText(first(SUMMARY_FIELDS) ?? ""),
      where: link ? [link] : [],
      isOutside: true,
    };
  });
}

function listIn(json: unknown): unknown[] | undefined {
  if (Array.isArray(json)) return json;
  if (!isMapping(json)) return undefined;
  return "title" in json ? [json] : listIn(json.results ?? json.items ?? json.web);
}

/** In plain text, a result is a line with an address in it. */
function lineAsFind(line: string): Find[] {
  const written = /https?:\/\/[^\s<>)]+/.exec(line)?.[0] ?? "";
  const link = webAddress(written);
  if (!link) return [];
  const title = line.replace(written, "").trim() || link;
  return [{ key: link, title, detail: "", where: [link], isOutside: true }];
}
