// Finds the user's browser and the library that drives it. Neither is part of the bundle.

import { homedir } from "node:os";
import { join } from "node:path";
import { InputError } from "../../system/errors.ts";
import { resolveOptionalPackage } from "../../system/package.ts";
import { findProgram } from "../../system/shell.ts";

export interface BrowserPaths {
  /** The path of the browser's executable. */
  program: string;
  /** The entry file of playwright-core. */
  driver: string;
}

const NAMES = [
  "chromium",
  "chromium-browser",
  "google-chrome",
  "google-chrome-stable",
  "microsoft-edge",
];

const MAC_APPS = ["Chromium", "Google Chrome", "Microsoft Edge"];

/** The last two wrap playwright-core, and may be the only ones that a project can resolve. */
const DRIVERS = ["playwright-core", "playwright", "@playwright/test"];

/** `browser` is the value of `browser:` in tracks.yaml. */
export function locateBrowser(root: string, browser: string | undefined): BrowserPaths {
  return { program: findBrowser(root, browser), driver: findDriver(root) };
}

function usualPlaces(): string[] {
  const applications = ["/Applications", join(homedir(), "Applications")];
  return [
    ...["/usr/bin", "/snap/bin"].flatMap((folder) => NAMES.map((name) => join(folder, name))),
    "/opt/google/chrome/chrome",
    ...applications.flatMap((folder) =>
      MAC_APPS.map((name) => join(folder, `${name}.app`, "Contents", "MacOS", name)),
    ),
  ];
}

function findBrowser(root: string, browser: string | undefined): string {
  const candidates = browser
    ? [browser.replace(/^~(?=\/)/, homedir)]
    : [...NAMES, ...usualPlaces()];
  const program = candidates.map((name) => findProgram(name, root)).find(Boolean);
  if (program) return program;
  throw new InputError(
    browser ? `the browser ${browser} was not found` : "neither Chromium nor Chrome was found",
    "Install one (`apt install chromium`, or `brew install --cask google-chrome`), or give its path as `browser:` in tracks.yaml.",
  );
}

function findDriver(root: string): string {
  const driver = resolveOptionalPackage(DRIVERS, root);
  if (driver) return driver;
  throw new InputError(
    "playwright-core, which drives the browser, is not installed",
    "Run `npm install --save-dev playwright-core` in your project, or install trackloop again without --omit=optional.",
  );
}
