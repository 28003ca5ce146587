import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { SpecwaveError } from "../../src/core/errors.ts";
import { type ExecResult, exec, shellQuote } from "../../src/core/exec.ts";
import { packageRoot } from "../../src/core/install.ts";
import type { Connection } from "../../src/model/service.ts";
import { ensureDebianPackages, ensureDebianRoot } from "../tools/debian-root.ts";
import { findTool, HOST_EXTRAS, isOnTestHost, toolPath, tryFindTool } from "../tools/find.ts";

export interface HostOptions {
  /** @default "host" */
  readonly name?: string;
  /** @default "127.0.0.1" */
  readonly address?: `127.${string}`;
  /** @default a free one */
  readonly port?: number;
  /** Folders of this machine to show, read-only, at the same path. The root file system but for /tmp is there anyway. */
  readonly share?: readonly string[];
  /**
   * Makes it a small Debian with no Python, in place of a copy of this machine. These real packages are in a repository
   * on it, and their units can start. The first use downloads them.
   */
  readonly debianPackages?: readonly string[];
}

/** A throwaway host with real systemd and sshd. It has a network of its own, and all it writes goes to a tmpfs. */
export interface TestHost {
  readonly name: string;
  readonly address: string;
  readonly port: number;
  /** Logs in as `root`, or as `deploy`, who may use sudo. */
  readonly keyFile: string;
  readonly knownHostsFile: string;
  readonly connection: Connection;
  /** The inventory variables that reach it as root. */
  readonly vars: Readonly<Record<string, string | number>>;
  /** Its line in an INI inventory. */
  readonly inventoryLine: string;
  /** Runs a shell command on it as root, not through ssh, and gives the output. It throws when the command fails. */
  run(command: string, input?: string | Uint8Array): Promise<string>;
  tryRun(command: string, input?: string | Uint8Array): Promise<ExecResult>;
  write(path: string, content: string | Uint8Array, mode?: string): Promise<void>;
  stop(): Promise<void>;
}

const FILES = ["lib/systemd/systemd", "usr/sbin/sshd", "bin/ip"];
const PROGRAMS = ["bash", "unshare", "nsenter", "setpriv", "useradd", "ssh", "ssh-keygen"];
const HOST_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
const BOOT_TIMEOUT_MS = 120_000;

/** Why `startHost` cannot work on this machine, if it cannot. */
export async function whyNoHost(): Promise<string | undefined> {
  if (process.platform !== "linux") return "a test host needs Linux";
  if (process.getuid?.() !== 0) return "a test host needs root, to make its namespaces";
  const missing = [...FILES.filter((path) => !isOnTestHost(path)), ...PROGRAMS.filter((name) => !tryFindTool(name))];
  if (missing.length > 0) return `a test host needs ${missing.map((path) => basename(path)).join(", ")}`;
  if (tryFindCgroupRoot() === undefined) return "a test host needs a writable cgroup2 file system";
  const trial = await exec(findTool("unshare"), ["--pid", "--fork", "--mount", "--net", "--cgroup", "true"]);
  return trial.code === 0 ? undefined : `a test host needs namespaces: ${trial.stderr.trim()}`;
}

function tryFindCgroupRoot(): string | undefined {
  return /^\S+ (\S+) cgroup2 rw/m.exec(readFileSync("/proc/mounts", "utf8"))?.[1];
}

/** Starts a host. It ends with `stop()`, or with this process, even if that is killed. */
export async function startHost(options: HostOptions = {}): Promise<TestHost> {
  const { name = "host", address = "127.0.0.1", share = [] } = options;
  const obstacle = address.startsWith("127.") ? await whyNoHost() : "a test host listens on loopback only";
  if (obstacle) throw new SpecwaveError(obstacle);

  const { debianPackages: packages } = options;
  const debian = {
    DEBIAN: packages ? await ensureDebianRoot() : "",
    PACKAGES: packages ? await ensureDebianPackages(packages) : "",
  };
  const port = await claimPort(address, options.port);
  const dir = mkdtempSync(join(tmpdir(), "specwave-host-"));
  const access = await createAccess(dir, address, port);
  const { enter, stop } = await boot(dir, [name, `${address}:${port}`, ...share], debian);

  const tryRun: TestHost["tryRun"] = (command, input) =>
    exec(findTool("nsenter"), [...enter, "env", "-i", `PATH=${HOST_PATH}`, "HOME=/root", "sh", "-c", command], {
      input,
    });
  const run: TestHost["run"] = async (command, input) => {
    const { code, stdout, stderr } = await tryRun(command, input);
    if (code !== 0) throw new SpecwaveError(`on ${name}, \`${command}\` exited ${code}: ${stdout}${stderr}`);
    return stdout;
  };
  const write: TestHost["write"] = async (path, content, mode = "0644") =>
    void (await run(`install -D -m ${mode} /dev/null ${shellQuote(path)} && cat >${shellQuote(path)}`, content));

  try {
    await run("systemctl start sshd.socket");
    if (packages) await run("apt-get -qq update");
  } catch (error) {
    await stop();
    throw error;
  }
  const assignments = Object.entries(access.vars).map(([key, value]) => `${key}=${shellQuote(String(value))}`);
  return { name, address, port, ...access, inventoryLine: [name, ...assignments].join(" "), run, tryRun, write, stop };
}

/** An ssh config that leads every name to this host. With it, an inventory needs no port and no path. */
export function sshConfigFor({ address, port, keyFile, knownHostsFile }: TestHost): string {
  const settings = {
    HostName: address,
    Port: port,
    User: "root",
    IdentityFile: keyFile,
    IdentitiesOnly: "yes",
    IdentityAgent: "none",
    UserKnownHostsFile: knownHostsFile,
    GlobalKnownHostsFile: "/dev/null",
  };
  return Object.entries(settings)
    .map(([name, value]) => `${name} ${value}\n`)
    .join("");
}

async function claimPort(address: string, wanted = 0): Promise<number> {
  const server = createServer().listen(wanted, address);
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

type Access = Pick<TestHost, "keyFile" | "knownHostsFile" | "connection" | "vars">;

/** Makes the keys, and the ssh arguments that keep the user's own config, agent and known hosts out of it. */
async function createAccess(dir: string, address: string, port: number): Promise<Access> {
  const [keyFile, hostKeyFile, knownHostsFile] = [join(dir, "key"), join(dir, "host_key"), join(dir, "known_hosts")];
  for (const file of [keyFile, hostKeyFile]) {
    await exec(findTool("ssh-keygen"), ["-q", "-t", "ed25519", "-N", "", "-C", "throwaway", "-f", file]);
  }
  writeFileSync(knownHostsFile, `[${address}]:${port} ${readFileSync(`${hostKeyFile}.pub`, "utf8")}`);
  const settings = [
    `UserKnownHostsFile=${knownHostsFile}`,
    "GlobalKnownHostsFile=/dev/null",
    "IdentitiesOnly=yes",
    "IdentityAgent=none",
  ];
  const sshArgs = ["-F", "/dev/null", ...settings.flatMap((setting) => ["-o", setting])];
  return {
    keyFile,
    knownHostsFile,
    connection: { type: "ssh", address, port, user: "root", privateKeyFile: keyFile, sshArgs, become: false },
    vars: {
      ansible_host: address,
      ansible_port: port,
      ansible_user: "root",
      ansible_ssh_private_key_file: keyFile,
      ansible_ssh_common_args: sshArgs.join(" "),
    },
  };
}

/** Gives nsenter's arguments once systemd answers. */
async function boot(
  dir: string,
  args: readonly string[],
  debian: Readonly<Record<string, string>>,
): Promise<{ enter: string[]; stop: () => Promise<void> }> {
  const script = join(packageRoot(), "scripts", "rig", "host-boot.sh");
  const cgroup = join(tryFindCgroupRoot() ?? "", basename(dir));
  const env = { ...debian, PATH: toolPath(), EXTRAS: existsSync(HOST_EXTRAS) ? realpathSync(HOST_EXTRAS) : "" };
  const watcher = spawn("bash", [script, "watch", dir, cgroup, ...args], { detached: true, env });
  const ended = once(watcher, "close");
  let [output, errors] = ["", ""];
  watcher.stdout.on("data", (chunk) => (output += chunk));
  watcher.stderr.on("data", (chunk) => (errors += chunk));
  const stop = async (): Promise<void> => {
    watcher.stdin.end();
    await ended;
  };

  for (const deadline = Date.now() + BOOT_TIMEOUT_MS; Date.now() < deadline; await sleep(50)) {
    const parent = Number.parseInt(output, 10);
    if (watcher.exitCode !== null || (parent && !existsSync(`/proc/${parent}`))) break;
    const init = parent ? tryFindSystemd(parent) : undefined;
    if (init) return { enter: ["--target", init, "--all"], stop };
  }
  await stop();
  throw new SpecwaveError(`the test host did not start: ${errors.trim() || "systemd never answered"}`);
}

/** The name is checked first: until systemd runs, the child's root is still this machine's. */
function tryFindSystemd(parent: number): string | undefined {
  try {
    const pid = readFileSync(`/proc/${parent}/task/${parent}/children`, "utf8").trim();
    const isSystemd = pid !== "" && readFileSync(`/proc/${pid}/comm`, "utf8") === "systemd\n";
    return isSystemd && existsSync(`/proc/${pid}/root/run/systemd/private`) ? pid : undefined;
  } catch {
    return undefined;
  }
}
