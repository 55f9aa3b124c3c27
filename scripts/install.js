// Installs a folder's packages from its lockfile, unless that has been done. It uses nothing but
// Node, since it runs before anything is installed.
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, realpathSync, unlinkSync } from "node:fs";
import { join } from "node:path";

function readPackages(file) {
  return existsSync(file) ? JSON.parse(readFileSync(file, "utf8")).packages : {};
}

function isInstalled(folder) {
  const wanted = Object.entries(readPackages(join(folder, "package-lock.json")));
  return wanted.every(([path, { version, optional }]) => {
    const manifest = join(folder, path, "package.json");
    if (path === "" || optional) return true;
    return existsSync(manifest) && JSON.parse(readFileSync(manifest, "utf8")).version === version;
  });
}

export function install(folder, command, ...flags) {
  if (isInstalled(folder)) return;
  process.stderr.write("trackloop: installing packages from the lockfile…\n");
  // `npm install -g <git url>` passes on settings that would install these packages globally.
  const globalSettings = /^npm_config_(global|prefix|local_prefix|location|dry_run)$/i;
  const env = Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !globalSettings.test(name)),
  );
  const args = [command, "--include=dev", "--no-audit", "--no-fund", "--loglevel=error", ...flags];
  const { status } = spawnSync("npm", args, { cwd: folder, env, stdio: ["ignore", 2, 2] });
  if (status === 0) return;
  process.stderr.write(
    `trackloop: \`npm ${command}\` failed in ${folder}. Fix that, and run again.\n`,
  );
  process.exit(1);
}

/**
 * `npm install -g <git url>` prepares its temporary clone with the global flag still on, and so
 * links that clone where the package belongs. It would then unpack through the link, and delete
 * the clone. Putting an empty folder back in the link's place lets npm unpack normally.
 */
export function fixGlobalInstall(checkout) {
  const prefix = process.env.npm_config_global_prefix;
  if (!prefix || !/\/_cacache\/tmp\/git-clone[^/]*$/.test(checkout)) return;
  const installed = join(prefix, "lib", "node_modules", "trackloop");
  const isPacking = process.env._PACOTE_NO_PREPARE_ === undefined;
  if (!isPacking || !existsSync(installed) || realpathSync(installed) !== checkout) return;
  unlinkSync(installed);
  mkdirSync(installed);
}
