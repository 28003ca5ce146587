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

/** What `sshCommand` needs in its environment. It holds secrets. */
export const sshEnvironment = ({ privateKey }: Connection): Record<string, string> =>
  privateKey ? { [KEY_VARIABLE]: privateKey.text } : {};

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
  return [
    ...(privateKey ? WITH_AGENT : []),
    "ssh",
    ...(port === undefined ? [] : ["-p", String(port)]),
    ...(user === undefined ? [] : ["-l", user]),
    ...(privateKeyFile === undefined || privateKey ? [] : ["-i", privateKeyFile]),
    ...asOptions(keySettings(connection)),
    ...sshArgs,
    ...asOptions(DEFAULTS),
    "-T",
    "--",
    address,
  ];
}
