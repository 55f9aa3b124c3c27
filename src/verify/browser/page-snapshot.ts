// A snapshot of a page in the browser, and how to compare two snapshots.

import { join } from "node:path";
import { hashOf } from "../../system/hash.ts";
import { oneLine } from "../../system/text.ts";

export interface Visit {
  url: string;
  /** Where the screenshot goes, if one is wanted. */
  screenshot?: string | undefined;
  /** If set, the screenshot shows a window of this size instead of the whole page. */
  window?: { width: number; height: number; scale: number };
}

/** A node of the accessibility tree. */
export interface Part {
  role: string;
  name: string;
}

export interface PageSnapshot {
  /** The URL after redirects. */
  url: string;
  /** Why the page did not load. */
  failure?: string;
  parts: Part[];
  errors: string[];
  /** Requests that were blocked because only GET is allowed. The page may be incomplete. */
  blockedRequests: string[];
}

const ROLES = {
  heading: ["heading"],
  control: `button link textbox searchbox checkbox radio switch combobox listbox slider spinbutton
    tab menuitem`.split(/\s+/),
  landmark: "banner navigation main complementary contentinfo search form region".split(" "),
};

export type PartKind = keyof typeof ROLES;

export function kindOf(role: string): PartKind | undefined {
  return (Object.keys(ROLES) as PartKind[]).find((kind) => ROLES[kind].includes(role));
}

/** A link counts as a button, and a search box as a text box. */
const SAME_AS: Record<string, string> = { link: "button", searchbox: "textbox" };

/** A key for matching elements: "Cart (3)" matches "cart", and landmarks match by role alone. */
export function identityOf({ role, name }: Part): string {
  if (kindOf(role) === "landmark") return role;
  const words = name.toLowerCase().match(/[\p{L}\p{M}]+/gu) ?? [];
  return [SAME_AS[role] ?? role, ...words].join(" ");
}

export function missingParts(page: PageSnapshot, reference: PageSnapshot): Part[] {
  const known = new Set(page.parts.flatMap((part) => [identityOf(part), roleOnly(part)]));
  return reference.parts.filter((part) => {
    const isMissing = !known.has(identityOf(part));
    known.add(identityOf(part));
    return isMissing;
  });
}

/** An unnamed element of the reference page matches any element with the same role. */
function roleOnly({ role }: Part): string {
  return identityOf({ role, name: "" });
}

export function describePart({ role, name }: Part): string {
  if (kindOf(role) === "landmark") return `${role} landmark`;
  return name.trim() ? `${role} "${oneLine(name, 60)}"` : role;
}

export function describeBlockedRequests({ blockedRequests }: PageSnapshot): string {
  if (blockedRequests.length === 0) return "";
  return `Only GET is sent, so the page may be incomplete without ${oneLine(blockedRequests.join(", "))}.`;
}

/** The same subject always gets the same file name, so later runs overwrite earlier screenshots. */
export function screenshotFile(folder: string, subject: unknown, label: string): string {
  return join(folder, `${hashOf(subject).slice(0, 8)}-${label}.png`);
}
