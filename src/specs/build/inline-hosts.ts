// Hosts that a stack or a component gives as values, instead of in an inventory file.
import * as z from "zod/mini";
import { type Data, type DataMap, mapAt, originOf, setOrigins, UnsafeText } from "../../core/data.ts";
import { optional } from "../../core/described.ts";
import { type Problem, throwIfAny } from "../../core/errors.ts";
import { rememberSecret } from "../../core/redact.ts";
import { isSecret, secret, secretText } from "../../core/secret.ts";
import type { Connection } from "../../model/service.ts";
import { text, whole } from "./fields.ts";

const hostSchema = z.strictObject({
  address: optional(z.string(), "Its DNS name or IP address. Default: the host's name."),
  port: optional(whole, "The port of its sshd. Default: that of ssh's config, else 22."),
  user: optional(z.string(), "The user to log in as."),
  privateKey: optional(text, "The content of the key to log in with, with no passphrase. It is always a secret."),
  hostKey: optional(z.string(), "Its public key, as `ssh-ed25519 AAAA…`. Default: the one in known_hosts."),
  become: optional(z.boolean(), "Whether to become root through sudo."),
  becomePassword: optional(text, "The password for sudo. It is always a secret."),
  groups: optional(z.readonly(z.array(z.string())), "The groups that it is in, besides `all`."),
  vars: optional(z.record(z.string(), z.unknown()), "Its variables, as in host_vars."),
});

export const hostsSchema = z.record(
  z.string().check(z.regex(/^\w[\w.-]*$/, 'this cannot name a host\nuse letters, digits, "-", "_" and "."')),
  hostSchema,
);

const VARIABLES: Readonly<Record<string, string>> = {
  address: "ansible_host",
  port: "ansible_port",
  user: "ansible_user",
  become: "ansible_become",
  becomePassword: "ansible_become_password",
};

function variablesOf(host: DataMap): DataMap {
  const own = mapAt(host, "vars");
  const variables: DataMap = new Map(own);
  const fields = new Map<Data, string>();
  for (const [field, name] of Object.entries(VARIABLES)) {
    const value = host.get(field);
    if (value === undefined) continue;
    variables.set(name, field === "becomePassword" && !isSecret(value) ? secret(value) : value);
    fields.set(name, field);
  }
  setOrigins(variables, (name) => (fields.has(name) ? originOf(host, fields.get(name) ?? "") : originOf(own, name)));
  return variables;
}

/** The `hosts` of a checked `services` block as a YAML inventory, if it has any. */
export function tryInlineInventory(config: DataMap): DataMap | undefined {
  if (!config.has("hosts")) return undefined;
  const hosts = mapAt(config, "hosts");
  const all: DataMap = new Map([...hosts.keys()].map((name) => [name, variablesOf(mapAt(hosts, name))]));
  setOrigins(all, (name) => originOf(hosts, name));
  const groups = new Map<Data, DataMap>([["all", all]]);
  for (const name of hosts.keys()) {
    for (const group of (mapAt(hosts, name).get("groups") ?? []) as Data[]) {
      const members: DataMap = groups.get(group) ?? new Map();
      if (group !== "all") groups.set(group, members.set(name, null));
    }
  }
  return new Map([...groups].map(([group, members]) => [group, new Map([["hosts", members]])]));
}

/** The block, in which a spec with no `group` is on all of its `hosts`. */
export function withDefaultGroup(config: DataMap): DataMap {
  const defaults = mapAt(config, "defaults");
  if (!config.has("hosts") || defaults.has("group")) return config;
  const group = config.has("inventory") ? [...mapAt(config, "hosts").keys()].join(",") : "all";
  const filled: DataMap = new Map([...defaults, ["group", group]]);
  setOrigins(filled, (key) => (key === "group" ? originOf(config, "hosts") : originOf(defaults, key)));
  const copy: DataMap = new Map([...config, ["defaults", filled]]);
  setOrigins(copy, (key) => originOf(config, key));
  return copy;
}

function literalText(data: Data | undefined): string | undefined {
  if (isSecret(data)) return literalText(data.reveal());
  if (data instanceof UnsafeText) return data.text;
  return typeof data === "string" ? data : undefined;
}

const PUBLIC_KEY = /(?:ssh|ecdsa|sk)-[\w@.-]+ +AAAA[A-Za-z\d+/]+=*/g;
const PRIVATE_KEY = /^-----BEGIN [A-Z ]*PRIVATE KEY-----\n[A-Za-z\d+/=\n]+\n-----END [A-Z ]*PRIVATE KEY-----\n$/;

/** The keys that `hosts` gives for one host. */
export function keysOf(config: DataMap, name: string): Pick<Connection, "privateKey" | "hostKeys"> {
  const host = mapAt(mapAt(config, "hosts"), name);
  const problems: Problem[] = [];
  const refuse = (field: string, fault: string, hint: string): void =>
    void problems.push({ at: originOf(host, field)?.key, message: `hosts.${name}.${field} ${fault}`, hint });

  // ssh refuses a key with Windows line ends or with no final line break, and a command's output loses that one.
  const privateKey = `${literalText(host.get("privateKey"))?.trim().replaceAll("\r\n", "\n")}\n`;
  if (host.has("privateKey")) {
    rememberSecret(privateKey);
    if (!PRIVATE_KEY.test(privateKey))
      refuse("privateKey", "is not a private key", "give the file's content, from -----BEGIN on, and not its path");
  }
  const hostKeys = literalText(host.get("hostKey"))?.match(PUBLIC_KEY);
  if (host.has("hostKey") && !hostKeys)
    refuse("hostKey", "is not a public key", "give the content of a file such as /etc/ssh/ssh_host_ed25519_key.pub");
  throwIfAny(problems);
  return { ...(host.has("privateKey") && { privateKey: secretText(privateKey) }), ...(hostKeys && { hostKeys }) };
}
