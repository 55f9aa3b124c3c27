// The commands with which this kind of project installs, builds and formats. `init` writes them to
// `allow_commands`.

import { join } from "node:path";
import { isFile } from "../system/files.ts";
import { MIB, readClipped } from "../system/text.ts";
import { packageManagerIn } from "./checkout/installers.ts";
import { readManifest } from "./test-guard/manifests.ts";

type Detector = (root: string) => string[];

/** Names of scripts and make targets, such as `build`, `lint:fix` or `format-check`. */
const EVERYDAY_SCRIPT =
  /^(build|compile|format|fmt|prettier|lint|fix|type-?check)([:-](?!watch|dev)\w+)?$/;

const node: Detector = (root) => {
  if (!isFile(join(root, "package.json"))) return [];
  const manager = packageManagerIn(root) ?? "npm";
  const scripts = Object.keys(readManifest(join(root, "package.json")).scripts ?? {});
  return [
    `${manager} install *`,
    manager === "npm" ? "npm ci" : `${manager} add *`,
    ...scripts.filter((name) => EVERYDAY_SCRIPT.test(name)).map((name) => `${manager} run ${name}`),
  ];
};

const python: Detector = (root) => {
  const has = (name: string): boolean => isFile(join(root, name));
  const settings = ["pyproject.toml", "requirements-dev.txt", ".pre-commit-config.yaml"]
    .map((name) => readClipped(join(root, name), MIB))
    .join("\n");
  const formatters = (prefix: string): string[] =>
    ["ruff", "black", "isort"]
      .filter((tool) => new RegExp(`\\b${tool}\\b`).test(settings))
      .map((tool) => `${prefix}${tool} *`);
  if (has("uv.lock")) return ["uv sync *", "uv add *", ...formatters("uv run ")];
  if (has("poetry.lock")) return ["poetry install *", "poetry add *", ...formatters("poetry run ")];
  // Outside a virtual environment, pip would install into the user's own Python.
  const environment = [".venv", "venv"].find((name) => has(`${name}/pyvenv.cfg`));
  if (environment) {
    return [`${environment}/bin/python -m pip install *`, ...formatters(`${environment}/bin/`)];
  }
  return has("pyproject.toml") || has("setup.py") ? formatters("") : [];
};

const make: Detector = (root) =>
  (readClipped(join(root, "Makefile"), MIB).match(/^[\w-]+(?=\s*:(?!=))/gm) ?? [])
    .filter((target) => target === "all" || EVERYDAY_SCRIPT.test(target))
    .map((target) => (target === "all" ? "make" : `make ${target}`));

function given(file: string, ...commands: string[]): Detector {
  return (root) => (isFile(join(root, file)) ? commands : []);
}

const DETECTORS: Detector[] = [
  node,
  python,
  given("go.mod", "go get *", "go mod tidy", "go build *", "go vet *", "go fmt *", "gofmt *"),
  given("Cargo.toml", ...["add", "build", "check", "clippy", "fmt"].map((it) => `cargo ${it} *`)),
  given("pom.xml", "mvn compile *"),
  given("mvnw", "./mvnw compile *"),
  given("gradlew", "./gradlew build *"),
  given("Gemfile", "bundle install", "bundle add *"),
  given("mix.exs", "mix deps.get", "mix compile", "mix format *"),
  given("composer.json", "composer install", "composer require *"),
  given("CMakeLists.txt", "cmake -S *", "cmake --build *"),
  make,
];

export function findUsualCommands(root: string): string[] {
  return [...new Set(DETECTORS.flatMap((detect) => detect(root)))];
}
