import { isHidden } from "../core/redact.ts";
import type { Connection } from "./service.ts";

/** ssh takes the first value given for a setting, so the user's own arguments can override these. */
const DEFAULTS = [
  "BatchMode=yes",
  "RemoteCommand=none",
  "ConnectTimeout=10",
  "ServerAliveInterval=10",
  "ServerAliveCountMax=6",
];

const KEY_VARIABLE = "SPECWAVE_SSH_KEY";

/** A key that is given as a value goes into an agent of its own, which ends with ssh. So no file ever holds it. */
const WITH_AGENT = [
  "ssh-agent",
  "/bin/sh",
  "-c",
  `printf %s "$${KEY_VARIABLE}" | SSH_ASKPASS_REQUIRE=force SSH_ASKPASS=false ssh-add -q - ||
{ echo "ssh cannot use this privateKey: it is damaged, or has a passphrase" >&2; exit 255; }
unset ${KEY_VARIABLE}; exec "$@"`,
  "sh",
];

const SETTINGS_VARIABLE = "SPECWAVE_SSH_SETTINGS";

/**
 * ssh reads settings only from its command line or a file, so hidden ones go in a file that ends with it. Its arguments
 * are the address, or nothing if that is hidden, and the user's own config. That config must see the real address, which
 * it does in the second reading that `Match final` asks for.
 */
const WITH_SETTINGS = [
  "/bin/sh",
  "-c",
  `file=$(mktemp) || exit 255
(trap '' HUP INT TERM; while kill -0 $$; do sleep 1; done; rm -f "$file") </dev/null >/dev/null 2>&1 &
host=\${1:-specwave-$$-\${file##*.}}
case $2 in "") own='~/.ssh/config /etc/ssh/ssh_config' ;; /*) own=\\"$2\\" ;; *) own=\\"$PWD/$2\\" ;; esac
{ printf 'Host %s\\n%s\\n' "$host" "$${SETTINGS_VARIABLE}"
if [ "$1" ]; then echo 'Host *'; else printf 'Match final all\\nHost * !%s\\n' "$host"; fi
printf 'Include %s\\n' "$own"; } >"$file" || exit 255
unset ${SETTINGS_VARIABLE}; shift 2; exec ssh -F "$file" "$host" "$@"`,
  "sh",
];

/** The lines of an ssh config for a connection of which a part is a secret Output. It is empty for any other. */
function hiddenSettings({ type, address, port, user }: Connection): string {
  if (type === "local" || ![address, port, user].some((part) => part && isHidden(String(part)))) return "";
  const settings = { HostName: isHidden(address) && address.replaceAll("%", "%%"), Port: port, User: user };
  return Object.entries(settings)
    .flatMap(([name, value]) => (value ? `${name} ${JSON.stringify(value)}` : []))
    .join("\n");
}

/** What `sshCommand` needs in its environment. It holds secrets. */
export function sshEnvironment(connection: Connection): Record<string, string> {
  const [{ privateKey }, settings] = [connection, hiddenSettings(connection)];
  return { ...(privateKey && { [KEY_VARIABLE]: privateKey.text }), ...(settings && { [SETTINGS_VARIABLE]: settings }) };
}

/** Tells machines apart, whoever logs in. One private address may lie behind two jump hosts. */
export const machineOf = ({ type, address, port = 22, sshArgs }: Connection): string =>
  JSON.stringify([type, address, port, sshArgs]);

function keySettings({ privateKey, hostKeys }: Connection): string[] {
  const own = privateKey ? ["IdentityAgent=SSH_AUTH_SOCK", "IdentitiesOnly=no"] : [];
  if (!hostKeys) return own;
  return [
    ...own,
    "HostKeyAlias=specwave",
    `KnownHostsCommand=/bin/sh -c "${hostKeys.map((key) => `echo specwave ${key}`).join("; ")}"`,
    "UserKnownHostsFile=/dev/null",
    "GlobalKnownHostsFile=/dev/null",
    "StrictHostKeyChecking=yes",
  ];
}

const asOptions = (settings: readonly string[]): string[] => settings.flatMap((setting) => ["-o", setting]);

/**
 * The command that reaches a host, to be run from the project root with `sshEnvironment`. Add one more word: the shell
 * command to run there. It never prompts, so a host whose key is unknown or has changed is refused. It does not handle `become`.
 */
export function sshCommand(connection: Connection): string[] {
  const { type, address, port, user, privateKeyFile, privateKey, sshArgs } = connection;
  if (type === "local") return ["/bin/sh", "-c"];
  const agent = privateKey ? WITH_AGENT : [];
  const options = (own: readonly string[]): string[] => [
    ...(privateKeyFile === undefined || privateKey ? [] : ["-i", privateKeyFile]),
    ...asOptions(keySettings(connection)),
    ...own,
    ...asOptions(DEFAULTS),
    "-T",
    "--",
  ];
  if (hiddenSettings(connection)) {
    const { config, others } = withoutConfig(sshArgs);
    return [...agent, ...WITH_SETTINGS, isHidden(address) ? "" : address, config, ...options(others)];
  }
  const login = [...(port === undefined ? [] : ["-p", String(port)]), ...(user === undefined ? [] : ["-l", user])];
  return [...agent, "ssh", ...login, ...options(sshArgs), address];
}

/** ssh reads only the last `-F`. */
function withoutConfig(args: readonly string[]): { config: string; others: string[] } {
  const words = args.flatMap((word) => (/^-F./.test(word) ? ["-F", word.slice(2)] : word));
  const config = words.findLast((_, index) => words[index - 1] === "-F") ?? "";
  return { config, others: words.filter((word, index) => word !== "-F" && words[index - 1] !== "-F") };
}
