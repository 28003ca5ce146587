// Lays the `--kube-*` flags over what a kubeconfig says.

import { resolve } from "node:path";
import type { KubeSettings } from "../model/kube.ts";
import type { ClusterEntry, UserEntry } from "./config.ts";

const absolute = (path: string | undefined): string | undefined => path && resolve(path);

/** A kubeconfig holds PEM in base64, and a flag may give it either way. */
const encoded = (text: string | undefined): string | undefined =>
  text?.includes("-----BEGIN") ? Buffer.from(text).toString("base64") : text;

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

export function applyOverrides(found: Entries, settings: KubeSettings): Entries & { readonly changed: boolean } {
  const insecure = /^(1|t|true|yes|on)$/i.test(settings.NO_VERIFY_KUBE_TLS ?? "") || undefined;
  const cluster = override(found.cluster, {
    server: settings.KUBE_API_SERVER,
    "tls-server-name": settings.KUBE_API_SERVER_TLS_NAME,
    "insecure-skip-tls-verify": insecure,
    "certificate-authority": insecure ? undefined : absolute(settings.KUBE_CA),
    "certificate-authority-data": insecure ? undefined : encoded(settings.KUBE_CA_DATA),
    "proxy-url": settings.KUBE_PROXY_URL,
  });
  const user = override(found.user, {
    token: settings.KUBE_TOKEN,
    tokenFile: absolute(settings.KUBE_TOKEN_PATH),
    "client-certificate": absolute(settings.KUBE_CERT),
    "client-certificate-data": encoded(settings.KUBE_CERT_DATA),
    "client-key": absolute(settings.KUBE_KEY),
    "client-key-data": encoded(settings.KUBE_KEY_DATA),
    username: settings.KUBE_AUTH_USERNAME,
    password: settings.KUBE_AUTH_PASSWORD,
    as: settings.KUBE_IMPERSONATE_USER,
    "as-groups": settings.KUBE_IMPERSONATE_GROUP?.split(","),
    "as-uid": settings.KUBE_IMPERSONATE_UID,
  });
  return { cluster, user, changed: cluster !== found.cluster || user !== found.user };
}
