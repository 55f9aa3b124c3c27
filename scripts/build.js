// Bundles each program into one file in dist/. A bundle starts several times faster than the
// source, and keeps running when an agent deletes node_modules.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { fixGlobalInstall, install } from "./install.js";

const checkout = dirname(dirname(fileURLToPath(import.meta.url)));
const dist = join(checkout, "dist");
const lock = join(checkout, ".setup-lock");

/** The commands. Projects and exported schedules link to these paths, so the names are fixed. */
const COMMANDS = {
  entryPoints: ["loop.ts", "runner.ts"],
  format: "cjs",
  outExtension: { ".js": ".cjs" },
  banner: { js: "#!/usr/bin/env node" },
  define: { "import.meta.dirname": "__dirname", "import.meta.url": "undefined" },
};

/** What `import "trackloop"` loads. The bundled CommonJS packages need a `require`. */
const LIBRARY = {
  entryPoints: ["src/library/index.ts"],
  format: "esm",
  banner: {
    js: `import { createRequire as createBundleRequire } from "node:module";
const require = createBundleRequire(import.meta.url);`,
  },
};

/** The helper programs that trackloop starts. */
const COMPANIONS = {
  entryPoints: {
    watchdog: "src/system/process/watchdog-program.ts",
    bridge: "src/system/sandbox/bridge-program.ts",
    acp: "src/agents/acp/program.ts",
    demo: "src/agents/demo/program.ts",
    browser: "src/verify/browser/visit-program.ts",
    "page-check": "src/verify/browser/check-program.ts",
  },
  format: "esm",
  banner: LIBRARY.banner,
};

/** The dashboard's script and styles, which the server and `report` put into a page. */
const DASHBOARD = {
  entryPoints: { dashboard: "src/serve/dashboard/main.tsx" },
  platform: "browser",
  target: "es2022",
  minify: true,
};

function isRunning(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

/** Two loops may start together in a fresh clone, and two `npm ci` would ruin each other. */
async function takeBuildLock() {
  for (;;) {
    try {
      fs.symlinkSync(String(process.pid), lock);
      process.on("exit", () => fs.rmSync(lock, { force: true }));
      return;
    } catch (error) {
      if (error.code !== "EEXIST") throw error;
    }
    try {
      if (!isRunning(Number(fs.readlinkSync(lock)))) fs.rmSync(lock);
    } catch {
      // The other build has just released the lock.
    }
    await sleep(100);
  }
}

function writeAtomic(file, content, mode) {
  fs.writeFileSync(`${file}.new`, content, { mode });
  fs.renameSync(`${file}.new`, file);
}

/** The three files that make up the public API import no types from any other file. */
function writeDeclarations() {
  const files = ["index", "types", "error"].map((name) => `src/library/${name}.ts`);
  const flags = "--ignoreConfig --declaration --emitDeclarationOnly --noCheck --noResolve".split(
    " ",
  );
  const tsc = join(checkout, "node_modules", "typescript", "bin", "tsc");
  execFileSync(process.execPath, [tsc, ...flags, "--outDir", join(dist, "types"), ...files], {
    cwd: checkout,
    stdio: ["ignore", 2, 2],
  });
}

/** The licence texts of the bundled packages, which must be distributed with the bundles. */
function licences(inputs) {
  const folders = inputs.flatMap(
    (path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? [],
  );
  const notices = [...new Set(folders)].sort().map((path) => {
    const folder = join(checkout, path);
    const { name, version, license } = JSON.parse(
      fs.readFileSync(join(folder, "package.json"), "utf8"),
    );
    const file = fs.readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
    return `${name} ${version}\n\n${file ? fs.readFileSync(join(folder, file), "utf8") : license}`;
  });
  return notices.join(`\n${"-".repeat(80)}\n`);
}

if (process.versions.node.localeCompare("20.3", "en", { numeric: true }) < 0) {
  process.stderr.write(`trackloop needs Node.js 20.3 or newer, and this is ${process.version}.\n`);
  process.exit(1);
}
await takeBuildLock();
install(checkout, "ci", "--ignore-scripts");
fixGlobalInstall(checkout);

const began = new Date();
const { build } = await import("esbuild");
const common = {
  absWorkingDir: checkout,
  outdir: dist,
  bundle: true,
  platform: "node",
  target: "node20",
  mainFields: ["module", "main"], // the CommonJS build of jsonc-parser cannot be bundled
  metafile: true,
  write: false,
};
const [commands, library, companions, dashboard] = await Promise.all(
  [COMMANDS, LIBRARY, COMPANIONS, DASHBOARD].map((options) => build({ ...common, ...options })),
);
const inputsOf = ({ metafile }) => Object.keys(metafile.inputs);

fs.mkdirSync(dist, { recursive: true });
for (const { path, text } of [...library.outputFiles, ...companions.outputFiles])
  writeAtomic(path, text);
for (const { path, text } of commands.outputFiles) writeAtomic(path, text, 0o755);
for (const { path, text } of dashboard.outputFiles) {
  // A report is shared without LICENSES.txt, so its script includes the licences.
  writeAtomic(
    path,
    path.endsWith(".js") ? `/*\n${licences(inputsOf(dashboard))}*/\n${text}` : text,
  );
}
writeAtomic(
  join(dist, "LICENSES.txt"),
  licences([commands, companions, dashboard].flatMap(inputsOf)),
);
writeDeclarations();
// Dated to the start, so that a file edited during the build is built again.
writeAtomic(join(dist, ".built"), "");
fs.utimesSync(join(dist, ".built"), began, began);
