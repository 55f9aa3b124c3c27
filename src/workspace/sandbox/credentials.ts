// Where people keep what a sandboxed command must not have: keys, logins, and sockets that act for them.

import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { isAbsolute, join, resolve } from "node:path";
import { commonFolderOf, type Project } from "../../store/project.ts";
import { isFile, statIfPresent } from "../../system/files.ts";
import { isSecretName, secretsIn, withoutPasswords } from "../../system/redact.ts";
import { MIB, readClipped } from "../../system/text.ts";

const words = (text: string): string[] => text.trim().split(/\s+/);

const IN_HOME = words(`
  .ssh .gnupg .password-store .1password .pki .Xauthority .vault-token .pgpass .my.cnf
  .bash_history .zsh_history
  .aws .azure .kube .oci .boto .s3cfg .fly .pulumi .wrangler .terraformrc .terraform.d/credentials.tfrc.json
  .netrc .git-credentials .git-credential-cache .cache/git/credential .pypirc .gem/credentials
  .cargo/credentials .cargo/credentials.toml .cache/huggingface/token
  .docker .colima .lima .orbstack .rd
  .claude .claude.json .codex .gemini .copilot .cursor .qwen .continue .aider.conf.yml
  .mozilla .thunderbird .var/app snap/firefox snap/chromium
  Library/Keychains Library/Cookies Library/Safari Library/Containers
`);

/** Below ~/.config, or on macOS below ~/Library/Application Support. */
const IN_CONFIG = words(`
  gcloud doctl hcloud rclone sops op 1Password .wrangler netlify heroku containers
  gh hub glab-cli tea git/credentials github-copilot opencode goose cursor Code Cursor
  google-chrome google-chrome-beta chromium BraveSoftware microsoft-edge vivaldi opera mozilla
  Google/Chrome Chromium Firefox Arc
`);

const IN_DATA = words("keyrings kwalletd opencode amp com.vercel.cli fish/fish_history");

/** These move one of the places above. */
const LOCATING = words(`
  AWS_SHARED_CREDENTIALS_FILE AWS_WEB_IDENTITY_TOKEN_FILE GOOGLE_APPLICATION_CREDENTIALS CLOUDSDK_CONFIG
  AZURE_CONFIG_DIR KUBECONFIG GH_CONFIG_DIR DOCKER_CONFIG GNUPGHOME NETRC XAUTHORITY
  CLAUDE_CONFIG_DIR CODEX_HOME
`);

/** Settings that builds need, and that only sometimes hold a token. */
const MAY_HOLD_TOKEN = words(".npmrc .yarnrc.yml .m2/settings.xml .gradle/gradle.properties");
const TOKEN_SETTING =
  /auth(token|ident)?\s*[=:]|password|token\s*=|extraheader|https?:\/\/[^\s/]+@/i;

/** Sockets and displays, which may be named in a form that is no path. */
const SESSION_VARIABLE =
  /^(SSH_AUTH_SOCK|SSH_AGENT_PID|DOCKER_HOST|DBUS_SESSION_BUS_ADDRESS|DISPLAY|WAYLAND_DISPLAY|XDG_RUNTIME_DIR|KRB5CCNAME|OLDPWD)$/;

/** `environments` are trackloop's own, and those that the settings give to agents. */
export function credentialPaths(
  { repository }: Project,
  environments: NodeJS.ProcessEnv[],
): string[] {
  const home = homedir();
  const below = (folders: (string | undefined)[], names: string[]): string[] =>
    folders.flatMap((folder) => (folder ? names.map((name) => join(folder, name)) : []));
  const named = (name: string): (string | undefined)[] => environments.map((env) => env[name]);
  const config = [join(home, ".config"), join(home, "Library/Application Support")];
  const doubtful = [
    ...below([home], MAY_HOLD_TOKEN),
    ...(repository ? gitConfigFiles(commonFolderOf(repository)) : []),
  ];
  return [
    ...below([home], IN_HOME),
    ...below([...config, ...named("XDG_CONFIG_HOME")], IN_CONFIG),
    ...below([join(home, ".local/share"), ...named("XDG_DATA_HOME")], IN_DATA),
    ...below(named("GEMINI_CLI_HOME"), [".gemini"]),
    ...below(named("CARGO_HOME"), ["credentials", "credentials.toml"]),
    ...LOCATING.flatMap(named).flatMap((value) => value?.split(":").filter(isAbsolute) ?? []),
    ...doubtful.filter((file) => isFile(file) && TOKEN_SETTING.test(readClipped(file, MIB))),
    ...Object.values(process.env).flatMap(socketsIn),
  ];
}

/** The repository's settings, and the files that they include. `actions/checkout` keeps its token in one. */
function gitConfigFiles(gitFolder: string): string[] {
  const config = join(gitFolder, "config");
  const included = readClipped(config, MIB).matchAll(/^\s*path\s*=\s*"?(.+?)"?\s*$/gm);
  const paths = [...included].map(([, path = ""]) => path.replace(/^~(?=\/)/, homedir()));
  return [config, ...paths.map((path) => resolve(gitFolder, path))];
}

/** Whether the variable holds a secret, or leads to one. A proxy's address is needed as it is. */
export function isSensitive(name: string, value = ""): boolean {
  if (SESSION_VARIABLE.test(name) || isSecretName(name) || socketsIn(value).length > 0) return true;
  if (/_proxy$/i.test(name)) return false;
  return secretsIn(value).size > 0 || withoutPasswords(value) !== value;
}

/** The absolute paths in a command, or in a variable's value. */
export function pathsIn(text: string): string[] {
  return text.match(/(?<![\w.~-])(?:\/[^\s/:,;="'`|&<>()\\]{1,255})+/g) ?? [];
}

function socketsIn(value = ""): string[] {
  const paths = [...(isAbsolute(value) ? [value] : []), ...pathsIn(value)];
  return paths.filter((path) => existsSync(path) && statIfPresent(path)?.isSocket());
}
