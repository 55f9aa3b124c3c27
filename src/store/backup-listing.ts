// Caches the listings of the backup's folders. A track's drafts and records grow with each
// iteration, and rereading them after every call would make a long run slower and slower.

import { basename, dirname } from "node:path";
import { CLOCK_TICK_MS, listEntries, lstatIfPresent } from "../system/files.ts";

export interface Listing {
  files: Set<string>;
  folders: string[];
}

/**
 * Only the track's lock holder adds to these folders, so their listings can be updated in place.
 */
const ONE_WRITER = ["history", "artifacts"];

const known = new Map<string, { changedAt: number; listing: Listing }>();

export function changeTimeOf(folder: string): number | undefined {
  return lstatIfPresent(folder)?.ctimeMs;
}

/** Whether a change time is old enough that any further change would get a different one. */
export function hasSettled(changedAt: number | undefined): changedAt is number {
  return changedAt !== undefined && Date.now() - changedAt > CLOCK_TICK_MS;
}

export function listingOf(folder: string): Listing {
  const changedAt = changeTimeOf(folder);
  const last = known.get(folder);
  if (last && last.changedAt === changedAt) return last.listing;

  const isSettled = hasSettled(changedAt);
  const listing: Listing = { files: new Set(), folders: [] };
  for (const entry of listEntries(folder)) {
    if (entry.isDirectory()) listing.folders.push(entry.name);
    else listing.files.add(entry.name);
  }
  if (isSettled) known.set(folder, { changedAt, listing });
  return listing;
}

/** Calls `write` to create or replace `copy`, and adds the copy to its folder's cached listing. */
export function addingCopy(copy: string, write: () => void): void {
  const folder = dirname(copy);
  const last = ONE_WRITER.includes(basename(folder)) ? known.get(folder) : undefined;
  const wasCurrent = last && last.changedAt === changeTimeOf(folder);
  known.delete(folder);
  write();
  if (!wasCurrent) return;
  last.listing.files.add(basename(copy));
  known.set(folder, { ...last, changedAt: changeTimeOf(folder) ?? 0 });
}

export function forgetListing(folder: string): void {
  known.delete(folder);
}
