import { isIP, SocketAddress } from "node:net";
import { report, type Script, sh } from "./script.ts";

// Who listens where a probe connects. It is read from /proc, so a host needs neither `ss` nor `lsof`.

/** `unknown`: another machine, a firewall's rule, or a program that passes connections on. */
export type Listener = { readonly kind: "ours" | "unknown" } | { readonly kind: "other"; readonly name: string };

interface Target {
  readonly host: string;
  readonly port: number;
}

interface Holder {
  readonly pid: string;
  readonly command: string;
  /** Its own, then those of its ancestors. */
  readonly cgroups: string;
}

type Answers = ReadonlyMap<string, Buffer>;

/** Programs that listen for a socket-activated service or for a container. The kernel cuts a name at 15 characters. */
const RELAY =
  /^(systemd-socket-|docker-proxy|dockerd|containerd|rootlesskit|rootlessport|conmon|podman|pasta|slirp4netns|lxd|incusd)/;
/** The cgroup of a container that shares the host's network. */
const CONTAINER = /\/(docker[-/][\da-f]{12}|libpod-|nerdctl-|crio-|machine\.slice\/|lxc\.payload)/;

const DESCRIBE_PROCESS = sh`cat "/proc/$pid/comm"
  ancestor=$pid
  while [ "$ancestor" -gt 1 ]; do
    cat "/proc/$ancestor/cgroup"
    ancestor=$(grep '^PPid:' "/proc/$ancestor/status" | cut -f 2)
  done`;

/** Adds the port's listening sockets, the processes that hold them and the host's addresses to a report. */
export function reportListeners({ host, port }: Target): Script {
  const listening = `:${port.toString(16).toUpperCase().padStart(4, "0")} 0*:0000 0A `;
  // Processes come and go meanwhile, so no step's failure counts.
  return sh`(
    set +e
    sockets=$(grep -h ${listening} /proc/net/tcp /proc/net/tcp6 |
      while read -r _ address _ _ _ _ _ _ _ inode _; do echo "$address socket:[$inode]"; done)
    [ -n "$sockets" ] || exit 0
    files=$(ls -ln /proc/[0-9]*/fd | grep -F -e /fd: -e "$(echo "$sockets" | cut -d ' ' -f 2)" | grep -B 1 -F socket:)
    ${report("sockets", sh`echo "$sockets"`)}
    ${report("open-files", sh`echo "$files"`)}
    for pid in $(echo "$files" | grep '^/proc/' | cut -d / -f 3); do
      printf '\n@process:%s ' "$pid"; { ${DESCRIBE_PROCESS}; } | base64 -w 0; echo
    done
    ${report("init", sh`cat /proc/1/cgroup`)}
    ${report("own-addresses", sh`grep -B 1 '/32 host LOCAL' /proc/net/fib_trie; cat /proc/net/if_inet6`)}
    ${isIP(host) === 0 && report("resolved", sh`getent -- ahosts ${host} || getent -- hosts ${host}`)}
  ) 2>/dev/null`;
}

const textOf = (answers: Answers, key: string): string => answers.get(key)?.toString() ?? "";

/** One spelling for each address. An IPv4 address inside an IPv6 one is that IPv4 address. */
function canonical(address: string): string {
  if (isIP(address) !== 6) return address;
  return new SocketAddress({ address, family: "ipv6" }).address.replace(/^::ffff:(?=\d+\.)/, "");
}

function fromBytes(bytes: Buffer): string {
  return bytes.length === 4 ? bytes.join(".") : canonical(bytes.toString("hex").replace(/.{4}(?!$)/g, "$&:"));
}

function isOwnAddress(address: string, answers: Answers): boolean {
  const listing = textOf(answers, "own-addresses");
  const v4: string[] = listing.match(/\d+\.\d+\.\d+\.\d+/g) ?? [];
  const v6 = (listing.match(/^[\da-f]{32}/gm) ?? []).map((hex) => fromBytes(Buffer.from(hex, "hex")));
  return address.startsWith("127.") || [...v4, ...v6].includes(address);
}

/** The sockets that a connection to `host` goes to. One that is bound to the very address beats a wildcard. */
function socketsAt(host: string, answers: Answers): string[] {
  const sockets = [...textOf(answers, "sockets").matchAll(/^(\w+):\w+ (\S+)$/gm)].map(([, hex = "", name = ""]) => ({
    address: fromBytes(Buffer.from(hex, "hex").swap32()),
    name,
  }));
  const resolved = isIP(host) === 0 ? (textOf(answers, "resolved").match(/^\S+/gm) ?? []) : [host];
  const bindings = resolved
    .map(canonical)
    .map((address) => ({ "0.0.0.0": "127.0.0.1", "::": "::1" })[address] ?? address)
    .filter((address) => isOwnAddress(address, answers))
    .flatMap((address) => (isIP(address) === 4 ? [address, "0.0.0.0", "::"] : [address, "::"]));
  const chosen = bindings.find((binding) => sockets.some(({ address }) => address === binding));
  return sockets.filter(({ address }) => address === chosen).map(({ name }) => name);
}

function holdersOf(sockets: readonly string[], answers: Answers): Holder[] {
  // On a host that is itself a container, every cgroup lies beneath that container's.
  const top = /^0::(.*)\/init\.scope$/m.exec(textOf(answers, "init"))?.[1] ?? "";
  return textOf(answers, "open-files")
    .split(/^\/proc\//m)
    .filter((files) => sockets.some((socket) => files.includes(socket)))
    .map((files) => {
      const pid = files.slice(0, files.indexOf("/"));
      const [command = "", ...cgroups] = textOf(answers, `process:${pid}`).split("\n");
      return { pid, command, cgroups: cgroups.map((line) => `${line.replace(top, "")}/`).join("\n") };
    });
}

/** Whose process answers at the target. A child counts as the unit's even after it has left the unit's cgroup. */
export function listenerIn(answers: Answers, { host }: Target, unit: string): Listener {
  const sockets = socketsAt(host, answers);
  if (sockets.length === 0) return { kind: "unknown" };
  const holders = holdersOf(sockets, answers);
  if (holders.length === 0) return { kind: "other", name: "a process outside this host's view" };
  if (holders.some(({ cgroups }) => cgroups.includes(`/${unit}/`))) return { kind: "ours" };
  const other = holders.find(
    ({ pid, command, cgroups }) => pid !== "1" && !RELAY.test(command) && !CONTAINER.test(cgroups),
  );
  if (!other) return { kind: "unknown" };
  const itsUnit = /[^/]+\.service(?=\/)/.exec(other.cgroups)?.[0];
  return { kind: "other", name: `${other.command} (pid ${other.pid}${itsUnit ? `, ${itsUnit}` : ""})` };
}
