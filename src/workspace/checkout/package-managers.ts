// Settings that keep package managers inside a private checkout.

import { join, resolve } from "node:path";
import { isFile, isInside, listFolder } from "../../system/files.ts";

/** Looks one level down too, since a repository may hold `web/` and `api/`. */
function hasLockfile(top: string, name: string): boolean {
  return [".", ...listFolder(top)].some((folder) => isFile(join(top, folder, name)));
}

/** pnpm 11 and later read the first variable, and earlier ones the second, which npm warns about. */
export function pnpmSetting(top: string, name: string, value: string): Record<string, string> {
  return {
    [`pnpm_config_${name}`]: value,
    ...(hasLockfile(top, "pnpm-lock.yaml") && { [`npm_config_${name}`]: value }),
  };
}

/** The variables for commands in the checkout at `top`. */
export function packageManagerSettings(top: string, usersTop: string): NodeJS.ProcessEnv {
  const { CARGO_TARGET_DIR, UV_PROJECT_ENVIRONMENT } = process.env;
  const isShared = (path: string | undefined): boolean =>
    !!path && !isInside(usersTop, resolve(usersTop, path));
  return {
    // These would hard-link from a shared store, so an edit would reach every other checkout.
    UV_LINK_MODE: "copy",
    ...pnpmSetting(top, "package_import_method", "clone-or-copy"),
    // Cargo would take another checkout's newer output for this one's.
    ...(isShared(CARGO_TARGET_DIR) && { CARGO_TARGET_DIR: join(top, "../../cargo-target") }),
    // `uv run` would point the user's environment at the checkout.
    ...(isShared(UV_PROJECT_ENVIRONMENT) && { UV_PROJECT_ENVIRONMENT: ".venv" }),
    // Poetry would make an environment in the user's cache, or install into the system's Python.
    ...(hasLockfile(top, "poetry.lock") && {
      POETRY_VIRTUALENVS_CREATE: "true",
      POETRY_VIRTUALENVS_IN_PROJECT: "true",
    }),
  };
}
