import { readFileSync } from "node:fs";
import { basename, relative, resolve } from "node:path";
import pixelmatch from "pixelmatch";
import { PNG } from "pngjs";
import { errorMessage, InputError } from "../../../system/errors.ts";
import { isFile, writeAtomic } from "../../../system/files.ts";
import { makeTemporaryFolder } from "../../../system/process/temporary.ts";
import type { BrowserPaths } from "../../../verify/browser/locate.ts";
import { describeBlockedRequests, screenshotFile } from "../../../verify/browser/page-snapshot.ts";
import { snapshotPages } from "../../../verify/browser/snapshot-pages.ts";
import { filesMatching } from "../../../verify/files-matching.ts";
import type { Find, Finder, Search } from "../finder.ts";
import { confidenceIn, notLoading, readyBrowser } from "./evidence/browser.ts";
import { urlOf } from "./evidence/live-app.ts";
import { WEIGHT } from "./scores.ts";

interface Reference {
  image: string;
  page: string;
  tolerance?: number | undefined;
}

/** Both are percentages of the pixels. */
const DEFAULT_TOLERANCE = 1;
const PLAINLY_DIFFERENT = 20;
const SCALE_IN_NAME = /@([1-4])x(?=\.png$)/i;

/** Pages that do not look like their reference images. */
export const images: Finder = {
  name: "images",
  targetMs: 60_000,
  limitMs: 180_000,
  notSetUp: ({ settings }) =>
    settings.discovery?.images?.length ? undefined : "list PNG files in discovery.images",
  async *find(search) {
    const kit = await readyBrowser(search);
    const faults: InputError[] = [];
    for (const entry of search.settings.discovery?.images ?? []) {
      try {
        for (const reference of typeof entry === "string" ? matching(search, entry) : [entry]) {
          yield* compare(search, kit, reference);
        }
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
        faults.push(error); // thrown after the other entries have been checked
      }
    }
    if (faults[0]) throw faults[0];
  },
};

function matching({ root, track }: Search, glob: string): Reference[] {
  const files = filesMatching(root, [glob]).filter((file) => /\.png$/i.test(file) && isFile(file));
  if (files.length === 0) {
    const place = track?.placeOf("discovery", "images");
    throw new InputError(`no PNG file matches ${glob}`, "Write it from the project's root.", place);
  }
  return [...new Set(files)].sort().map((file) => {
    const name = basename(file).replace(SCALE_IN_NAME, "").slice(0, -".png".length);
    return { image: relative(root, file), page: /^(home|index)$/i.test(name) ? "/" : `/${name}` };
  });
}

function readPng(file: string, name = file): PNG {
  try {
    return PNG.sync.read(readFileSync(file));
  } catch (error) {
    const cause = isFile(file) ? `it is no PNG image (${errorMessage(error)})` : "it was not found";
    throw new InputError(cause, "Name a PNG file in discovery.images.", { file: name });
  }
}

async function* compare(
  search: Search,
  kit: BrowserPaths,
  { image, page, tolerance = DEFAULT_TOLERANCE }: Reference,
): AsyncIterable<Find> {
  const wanted = readPng(resolve(search.root, image), image);
  const scale = Number(SCALE_IN_NAME.exec(image)?.[1] ?? 1);
  const [width, height] = [Math.ceil(wanted.width / scale), Math.ceil(wanted.height / scale)];
  const folder = search.outputFolder ?? makeTemporaryFolder("screenshots");
  const screenshot = screenshotFile(folder, [page, image], "page");
  const visit = { url: urlOf(search, page), screenshot, window: { width, height, scale } };
  const [seen] = await snapshotPages(kit, [visit], search.signal);
  if (seen.failure) return yield notLoading(page, seen);

  const { percent, picture } = difference(wanted, readPng(screenshot));
  if (percent <= tolerance) return;
  const differenceFile = screenshotFile(folder, [page, image], "difference");
  writeAtomic(differenceFile, picture);
  yield {
    key: `image:${page}:${image}`,
    title: `Make ${page} match ${image}`,
    detail: `At ${width}×${height}, ${percent.toFixed(1)}% of the pixels differ, where ${tolerance}% may. ${describeBlockedRequests(seen)}`,
    where: [image, visit.url, ...(search.outputFolder ? [screenshot, differenceFile] : [])],
    isOutside: false,
    weight: percent >= PLAINLY_DIFFERENT ? WEIGHT.usersHitIt : WEIGHT.polish,
    confidence: confidenceIn(seen),
  };
}

/** Anti-aliasing differences do not count. */
function difference(wanted: PNG, seen: PNG): { percent: number; picture: Buffer } {
  const { width, height } = wanted;
  const [cropped, marked] = [new PNG({ width, height }), new PNG({ width, height })];
  PNG.bitblt(seen, cropped, 0, 0, width, height); // a scaled window is rounded up
  // What is transparent in the reference counts as white, as it does in the browser.
  const options = { includeAA: false, checkerboard: false };
  const differing = pixelmatch(wanted.data, cropped.data, marked.data, width, height, options);
  return { percent: (100 * differing) / (width * height), picture: PNG.sync.write(marked) };
}
