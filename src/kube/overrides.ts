// The `--kube-*` flags, which arrive as variables.
import { resolve } from "node:path";
import type { ClusterEntry, UserEntry } from "./config.ts";

export const setting = (name: string): string | undefined =>
  process.env[`SPECWAVE_${name}`] || process.env[`NELMWAVE_${name}`] || undefined;

function pathSetting(name: string): string | undefined {
  const path = setting(name);
  return path && resolve(path);
}

/** PEM, as a kubeconfig holds it. */
function dataSetting(name: string): string | undefined {
  const text = setting(name);
  return text?.includes("-----BEGIN") ? Buffer.from(text).toString("base64") : text;
}

/** Fields that say the same thing in different ways: setting one drops the others. */
const RIVALS = [
  ["certificate-authority", "certificate-authority-data", "insecure-skip-tls-verify"],
  ["client-certificate", "client-certificate-data"],
  ["client-key", "client-key-data"],
  ["token", "tokenFile", "username", "password", "exec", "auth-provider"],
];

function override<Entry extends object>(entry: Entry, changes: Entry): Entry {
  const given = Object.entries(changes).filter(([, value]) => value !== undefined);
  if (given.length === 0) return entry;
  const dropped = RIVALS.filter((fields) => given.some(([field]) => fields.includes(field))).flat();
  const kept = Object.entries(entry).filter(([field]) => !dropped.includes(field));
  return Object.fromEntries([...kept, ...given]) as Entry;
}

interface Entries {
  readonly cluster: ClusterEntry;
  readonly user: UserEntry;
}

export function applyOverrides(found: Entries): Entries & { readonly changed: boolean } {
  const insecure = /^(1|t|true|yes|on)$/i.test(setting("NO_VERIFY_KUBE_TLS") ?? "") || undefined;
  const cluster = override(found.cluster, {
    server: setting("KUBE_API_SERVER"),
    "tls-server-name": setting("KUBE_API_SERVER_TLS_NAME"),
    "insecure-skip-tls-verify": insecure,
    "certificate-authority": insecure ? undefined : pathSetting("KUBE_CA"),
    "certificate-authority-data": insecure ? undefined : dataSetting("KUBE_CA_DATA"),
    "proxy-url": setting("KUBE_PROXY_URL"),
  });
  const user = override(found.user, {
    token: setting("KUBE_TOKEN"),
    tokenFile: pathSetting("KUBE_TOKEN_PATH"),
    "client-certificate": pathSetting("KUBE_CERT"),
    "client-certificate-data": dataSetting("KUBE_CERT_DATA"),
    "client-key": pathSetting("KUBE_KEY"),
    "client-key-data": dataSetting("KUBE_KEY_DATA"),
    username: setting("KUBE_AUTH_USERNAME"),
    password: setting("KUBE_AUTH_PASSWORD"),
    as: setting("KUBE_IMPERSONATE_USER"),
    "as-groups": setting("KUBE_IMPERSONATE_GROUP")?.split(","),
    "as-uid": setting("KUBE_IMPERSONATE_UID"),
  });
  return { cluster, user, changed: cluster !== found.cluster || user !== found.user };
}
