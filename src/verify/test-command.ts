import { join } from "node:path";
import { isFile, listFolder } from "../system/files.ts";
import { findProgram } from "../system/shell.ts";
import { MIB, readClipped } from "../system/text.ts";
import { packageManagerIn, usesPoetrysEnvironment } from "./checkout/installers.ts";
import { readManifest } from "./test-guard/manifests.ts";

interface Folder {
  root: string;
  has(name: RegExp): boolean;
  read(name: string): string;
}

type Detector = (folder: Folder) => string | false;

const node: Detector = ({ root }) => {
  const { test } = { ...(readManifest(join(root, "package.json")).scripts as { test?: unknown }) };
  if (typeof test !== "string" || test.includes("no test specified")) return false;
  const manager = packageManagerIn(root) ?? "npm";
  return manager === "bun" ? "bun run test" : `${manager} test`;
};

const python: Detector = ({ root, has, read }) => {
  const testFolder = ["tests", "test"].find((name) =>
    listFolder(join(root, name)).some((file) => file.endsWith(".py")),
  );
  if (!testFolder && !has(/^(pyproject\.toml|setup\.(py|cfg)|pytest\.ini|test.*\.py)$/)) {
    return false;
  }
  const manifests = [
    "pyproject.toml",
    "setup.cfg",
    "tox.ini",
    "requirements.txt",
    "requirements-dev.txt",
  ];
  const usesPytest =
    has(/^(pytest\.ini|conftest\.py)$/) || manifests.some((name) => read(name).includes("pytest"));
  // The project is installed in its own virtual environment, whether or not that is activated.
  const environment = [".venv", "venv"].find((name) => isFile(join(root, name, "bin/pytest")));
  const isUvs = usesPytest && has(/^uv\.lock$/) && (!environment || findProgram("uv", root));
  if (isUvs) return "uv run pytest";
  if (environment) return `${environment}/bin/python -m pytest`;
  const isPoetrys = usesPoetrysEnvironment(root);
  const general = isPoetrys ? "poetry run python" : "python3";
  if (usesPytest || (!isPoetrys && findProgram("pytest", root))) return `${general} -m pytest`;
  const own = [".venv", "venv"].find((name) => isFile(join(root, name, "bin/python")));
  const unittest = `${own ? `${own}/bin/python` : general} -m unittest`;
  // By default unittest searches only packages, so it would find no tests and pass.
  const needsPointing = testFolder && !listFolder(join(root, testFolder)).includes("__init__.py");
  return needsPointing ? `${unittest} discover -s ${testFolder}` : unittest;
};

const DETECTORS: Detector[] = [
  node,
  // Without -v, Go names only packages, and the test guard could not count the tests.
  ({ has }) => has(/^go\.mod$/) && "go test ./... -v",
  ({ has }) => has(/^Cargo\.toml$/) && "cargo test",
  python,
  ({ has }) => has(/^pom\.xml$/) && (has(/^mvnw$/) ? "./mvnw test" : "mvn test"),
  ({ has }) =>
    has(/^build\.gradle(\.kts)?$/) && (has(/^gradlew$/) ? "./gradlew test" : "gradle test"),
  ({ has }) =>
    has(/^Gemfile$/) && (has(/^(spec|\.rspec)$/) ? "bundle exec rspec" : "bundle exec rake test"),
  ({ has }) => has(/^mix\.exs$/) && "mix test",
  ({ has }) => has(/^phpunit\.xml(\.dist)?$/) && "vendor/bin/phpunit",
  ({ has }) => has(/^deno\.jsonc?$/) && "deno test",
  ({ has }) => has(/\.(sln|csproj|fsproj)$/) && "dotnet test",
  ({ has }) => has(/^Package\.swift$/) && "swift test",
  ({ read }) => /^test\s*:/m.test(read("Makefile")) && "make test",
];

/** The command that this kind of repository usually runs its tests with. */
export function findTestCommand(root: string): string | undefined {
  const names = listFolder(root);
  const folder: Folder = {
    root,
    has: (pattern) => names.some((name) => pattern.test(name)),
    read: (name) => readClipped(join(root, name), MIB),
  };
  return DETECTORS.map((detect) => detect(folder)).find((command) => command !== false);
}
