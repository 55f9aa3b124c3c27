// Which files are tests, and which decide how tests run, across the common ecosystems.
import { matcher } from "../../system/globs.ts";

const TEST_FILES = [
  "**/{test,tests,spec,__tests__,__snapshots__,__mocks__,testdata,e2e}/**",
  "**/*.{test,spec}.*",
  "**/*{_test,-test,_spec}.*",
  "**/test[_-]*.*",
  "**/{test,tests}.*",
  "**/*{Test,Tests,Spec}.{java,kt,scala,groovy,cs,php,swift}",
  "**/*.{snap,bats,feature}",
  // A CI definition is often called test.yml, but it holds no test that a check could run.
  "!.{github,gitea,forgejo,circleci,buildkite,woodpecker}/**/*.{yml,yaml}",
];

/** Matches by the `tests` setting. If that has only `!` patterns, they modify the defaults. */
export function testMatcher(patterns: string[] = []): (path: string) => boolean {
  const onlyExcepts = patterns.every((pattern) => pattern.startsWith("!"));
  return matcher(onlyExcepts ? [...TEST_FILES, ...patterns] : patterns);
}

/** New files count too, since one line in an .npmrc can make `npm test` do nothing. */
export const isRunnerConfiguration = matcher([
  "**/{.npmrc,.yarnrc,.yarnrc.yml,.pnpmfile.cjs,bunfig.toml,node.config.json}",
  "**/{jest,vitest,vite,playwright,cypress,ava,wdio,karma}.{config,conf,setup,workspace}.*",
  "**/{.mocharc,.mocharc.*,.taprc,.c8rc,.c8rc.*,.nycrc,.nycrc.*}",
  "**/{pytest.ini,.pytest.ini,pytest.toml,noxfile.py,conftest.py,.coveragerc}",
  "**/{sitecustomize,usercustomize}.py",
  // `python -m pytest` would run a file of this name in place of the runner.
  "{pytest,unittest}.py",
  "{pytest,unittest}/__main__.py",
  "**/.cargo/{config,config.toml}",
  "**/{nextest.toml,.rspec,phpunit.xml,phpunit.xml.dist,junit-platform.properties}",
  "**/.mvn/*.config",
  // Where node_modules is not ignored, a runner could be swapped for a script.
  "**/node_modules/.bin/{node,npm,sh}",
]);

/** Configuration that matters only when a check runs the tool. */
export const TOOL_CONFIGURATION: Record<string, string[]> = {
  make: ["**/{Makefile,makefile,GNUmakefile,*.mk}"],
  just: ["**/{justfile,Justfile,.justfile}"],
  task: ["**/Taskfile.{yml,yaml}"],
  rake: ["**/Rakefile"],
  deno: ["**/deno.{json,jsonc}"],
  tsc: ["**/tsconfig*.json"],
  eslint: ["**/{eslint.config.*,.eslintrc,.eslintrc.*,.eslintignore}"],
  biome: ["**/biome.{json,jsonc}"],
  prettier: ["**/{.prettierrc,.prettierrc.*,.prettierignore}"],
  ruff: ["**/{ruff.toml,.ruff.toml}"],
  mypy: ["**/{mypy.ini,.mypy.ini}"],
  flake8: ["**/.flake8"],
  "golangci-lint": ["**/.golangci.*"],
  rubocop: ["**/.rubocop.yml"],
};

/** A new file in a test folder that does not match this is a fixture or a helper. */
export const DECLARES_TESTS =
  /(?<![.\w])(test|it|describe)(\.\w+)?[( ]\s*['"`]|\bdef test|\bfunc Test|#\[(\w+::)*test\b|@\w*Test\b|^@test\b/m;
