import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { type ExecOptions, type ExecResult, exec, shellQuote } from "../../core/exec.ts";
import { type Environment, type TemplateEnvironment, tryGetenv } from "../environment.ts";
import type { Address } from "./address.ts";
import { type Content, listing, MissingError } from "./content.ts";
import { gitFetch } from "./git-fetch.ts";
import { basicAuthorization, timeoutMsOf, withRetries } from "./network.ts";
import type { Memo } from "./read.ts";

/** A fetch that keeps moving may take this many time-outs in all. */
const LONGEST_FETCH = 4;

const clones: string[] = [];

function removeClones(): void {
  for (const clone of clones) rmSync(clone, { recursive: true, force: true });
}

/** `git+https://host/repo//path/in/repo#branch`. All the sources at one repository and ref come from one fetch. */
async function openClone(
  address: Address,
  host: TemplateEnvironment,
  memo: Memo,
): Promise<{ clone: string; path: string }> {
  const [, repository = "", path = ""] = /^(.*?)(?:\/\/+(.*?)\/?)?$/s.exec(address.path) ?? [];
  const remote = remoteOf(address, repository, host);
  const key = `git ${JSON.stringify([remote, address.fragment, address.username, address.password])}`;
  return { clone: await memo.once(key, () => fetchCommit(remote, address, host)), path };
}

/** Writes the whole commit into `folder`, with no file converted. It gives the commit, and the address's path in it. */
export async function checkOutGit(
  address: Address,
  host: TemplateEnvironment,
  memo: Memo,
  folder: string,
): Promise<{ commit: string; path: string }> {
  const { clone, path } = await openClone(address, host, memo);
  const commit = (await git(clone, ["rev-parse", "FETCH_HEAD^{commit}"])).stdout.trim();
  const settings = ["-c", "core.autocrlf=false", "-c", "core.bare=false", `--work-tree=${folder}`];
  // Several charts of one commit are checked out side by side, so each has an index of its own.
  const env = { ...inClone(clone), GIT_INDEX_FILE: `${folder}.index` };
  const { code, stderr } = await exec("git", [...settings, "read-tree", "--reset", "-u", commit], { env });
  if (code !== 0) throw new Error(stderr.trim());
  return { commit, path };
}

export async function readGit(address: Address, host: TemplateEnvironment, memo: Memo): Promise<Content> {
  const { clone, path } = await openClone(address, host, memo);
  const name = `FETCH_HEAD:${path}`;
  const { stdoutBytes } = await git(clone, ["cat-file", "--batch", "--follow-symlinks"], { input: `${name}\n` });
  const end = stdoutBytes.indexOf("\n");
  const header = stdoutBytes.toString("utf8", 0, end);
  const [id = "", type] = header.split(" ");
  if (header === `${name} missing`) throw new MissingError("the repository has no such file");
  if (type === "blob") return { bytes: stdoutBytes.subarray(end + 1, -1) };
  if (type !== "tree") throw new Error("it is a link that leads out of the repository, or nowhere");
  return listing((await git(clone, ["ls-tree", "-z", "--name-only", id])).stdout.split("\0").filter(Boolean));
}

/** The address that git gets on its command line, and so without a password. */
function remoteOf({ scheme, username, host }: Address, repository: string, { baseDir }: TemplateEnvironment): string {
  if (scheme === "git+file") return pathToFileURL(resolve(baseDir, host + repository)).href;
  const user = scheme === "git+ssh" && username ? `${encodeURIComponent(username)}@` : "";
  return `${scheme.replace("git+", "")}://${user}${host}${encodeURI(repository)}`;
}

/** Inside a git hook, these would point git at the user's own repository. */
const HOOK_VARIABLES = [
  "GIT_WORK_TREE",
  "GIT_INDEX_FILE",
  "GIT_COMMON_DIR",
  "GIT_OBJECT_DIRECTORY",
  "GIT_SHALLOW_FILE",
];

function inClone(clone: string): Environment {
  return { ...Object.fromEntries(HOOK_VARIABLES.map((name) => [name, undefined])), GIT_DIR: clone, LC_ALL: "C" };
}

function git(clone: string, args: readonly string[], options: ExecOptions = {}): Promise<ExecResult> {
  return exec("git", args, { ...options, env: { ...options.env, ...inClone(clone) } });
}

async function fetchCommit(remote: string, address: Address, host: TemplateEnvironment): Promise<string> {
  const clone = mkdtempSync(join(tmpdir(), "specwave-git-"));
  if (clones.length === 0) process.once("exit", removeClones);
  clones.push(clone);
  await git(clone, ["init", "--quiet", "--bare", "--template="]);
  const timeoutMs = timeoutMsOf(host.env);
  const seconds = Math.ceil(timeoutMs / 1000);
  const keyFile = join(clone, "ssh-key");
  const settings = {
    "http.lowSpeedLimit": "1",
    "http.lowSpeedTime": String(seconds),
    ...httpCredentials(remote, address, host),
  };
  const env = {
    GIT_SSL_CAINFO: host.env.SSL_CERT_FILE,
    ...host.env,
    ...asConfiguration(settings, host.env),
    ...(address.scheme === "git+ssh" && { GIT_SSH_COMMAND: await sshCommand(clone, keyFile, seconds, host) }),
    GIT_TERMINAL_PROMPT: "0",
  };
  try {
    await withRetries(() =>
      gitFetch(remote, address.fragment || "HEAD", { ...env, ...inClone(clone) }, timeoutMs * LONGEST_FETCH),
    );
  } finally {
    rmSync(keyFile, { force: true });
  }
  return clone;
}

function httpCredentials(
  remote: string,
  { username, password }: Address,
  host: TemplateEnvironment,
): Record<string, string> {
  const [token, secret] = [tryGetenv(host, "GIT_HTTP_TOKEN"), password ?? tryGetenv(host, "GIT_HTTP_PASSWORD")];
  const bearer = token && `Bearer ${token}`;
  const authorization = username && (secret || !token) ? basicAuthorization(username, secret ?? "") : bearer;
  return remote.startsWith("http") && authorization
    ? { [`http.${remote}.extraHeader`]: `Authorization: ${authorization}` }
    : {};
}

/** Settings as environment variables, which other users of the machine cannot see as they can arguments. */
function asConfiguration(settings: Record<string, string>, env: Environment): Environment {
  let count = Number(env.GIT_CONFIG_COUNT ?? 0);
  const variables: Record<string, string> = {};
  for (const [key, value] of Object.entries(settings)) {
    variables[`GIT_CONFIG_KEY_${count}`] = key;
    variables[`GIT_CONFIG_VALUE_${count++}`] = value;
  }
  return { ...variables, GIT_CONFIG_COUNT: String(count) };
}

/** The user's own ssh command, made never to prompt or hang. `GIT_SSH_KEY` holds a key, as it is or in base64. */
async function sshCommand(clone: string, keyFile: string, seconds: number, host: TemplateEnvironment): Promise<string> {
  const configured =
    host.env.GIT_SSH_COMMAND || (await git(clone, ["config", "core.sshCommand"], { env: host.env })).stdout.trim();
  const command = `${configured || "ssh"} -o BatchMode=yes -o ConnectTimeout=${seconds} -o ServerAliveInterval=${seconds}`;
  const key = tryGetenv(host, "GIT_SSH_KEY");
  if (!key) return command;
  writeFileSync(keyFile, `${key.includes("-----") ? key : Buffer.from(key, "base64")}\n`, { mode: 0o600 });
  return `${command} -o IdentitiesOnly=yes -i ${shellQuote(keyFile)}`;
}
