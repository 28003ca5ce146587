import type { Connection } from "./service.ts";

/** ssh takes the first value given for a setting, so the user's own arguments can override these. */
const DEFAULTS = [
  "BatchMode=yes",
  "RemoteCommand=none",
  "ConnectTimeout=10",
  "ServerAliveInterval=10",
  "ServerAliveCountMax=6",
];

/**
 * The command that reaches a host, to be run from the project root. Add one more word: the shell command to run there.
 * It never prompts, so a host whose key is unknown or has changed is refused. It does not handle `become`.
 */
export function sshCommand({ type, address, port, user, privateKeyFile, sshArgs }: Connection): string[] {
  if (type === "local") return ["/bin/sh", "-c"];
  return [
    "ssh",
    ...(port === undefined ? [] : ["-p", String(port)]),
    ...(user === undefined ? [] : ["-l", user]),
    ...(privateKeyFile === undefined ? [] : ["-i", privateKeyFile]),
    ...sshArgs,
    ...DEFAULTS.flatMap((setting) => ["-o", setting]),
    "-T",
    "--",
    address,
  ];
}
