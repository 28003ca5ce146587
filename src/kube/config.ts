// Finds the cluster as kubectl does, with the `--kube-*` flags over it. It reads files and connects nowhere.

import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { loadAll, YAMLException } from "js-yaml";
import { isPlainObject } from "../core/data.ts";
import { SpecwaveError } from "../core/errors.ts";
import { causeOf } from "../core/files.ts";
import { didYouMean } from "../core/suggest.ts";
import type { KubeSettings } from "../model/kube.ts";
import { applyOverrides } from "./overrides.ts";

export interface ClusterEntry {
  server?: string;
  "certificate-authority"?: string;
  "certificate-authority-data"?: string;
  "insecure-skip-tls-verify"?: boolean;
  "tls-server-name"?: string;
  "proxy-url"?: string;
}

export interface ExecEntry {
  apiVersion?: string;
  command: string;
  args?: string[] | null;
  env?: { name: string; value: string }[] | null;
  provideClusterInfo?: boolean;
  interactiveMode?: "Never" | "IfAvailable" | "Always";
}

export interface UserEntry {
  token?: string;
  tokenFile?: string;
  "client-certificate"?: string;
  "client-certificate-data"?: string;
  "client-key"?: string;
  "client-key-data"?: string;
  username?: string;
  password?: string;
  as?: string;
  "as-groups"?: string[];
  "as-uid"?: string;
  exec?: ExecEntry;
  "auth-provider"?: { config?: { "id-token"?: string } };
}

/** One context, resolved. Its paths are absolute. */
export interface KubeContext {
  readonly name?: string;
  readonly namespace: string;
  readonly cluster: ClusterEntry & { server: string };
  readonly user: UserEntry;
  /** The kubeconfig files, when they alone say all this. */
  readonly files?: readonly string[];
  /** The flags that limit requests, as they were typed. */
  readonly limits?: { readonly timeout?: string; readonly qps?: string; readonly burst?: string };
}

interface Kubeconfig {
  current?: string;
  readonly context: Map<string, { cluster?: string; user?: string; namespace?: string }>;
  readonly cluster: Map<string, ClusterEntry>;
  readonly user: Map<string, UserEntry>;
}

/** Nothing says where the cluster is. A preview can do without it. */
export class NotConfigured extends SpecwaveError {}

const SERVICE_ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount";
const PATH_FIELDS = ["certificate-authority", "client-certificate", "client-key", "tokenFile"];

/** Reads a kubeconfig or a credential. These are no inputs of the build, so they bypass `readBytes`. */
export function readPrivate(path: string): Buffer {
  try {
    return readFileSync(path);
  } catch (error) {
    throw new SpecwaveError(`cannot read ${path}: ${causeOf(error)}`);
  }
}

function parseKubeconfig(text: string, file: string): Record<string, unknown> {
  try {
    const parsed = loadAll(text, { json: true })[0] ?? {};
    if (isPlainObject(parsed)) return parsed;
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    const at = { file, line: error.mark && error.mark.line + 1 };
    throw new SpecwaveError({ at, message: `this kubeconfig is not valid YAML: ${error.reason}` });
  }
  throw new SpecwaveError({ at: { file }, message: "this is not a kubeconfig" });
}

function withAbsolutePaths(entry: Record<string, unknown>, folder: string): object {
  const { exec } = entry as UserEntry;
  const paths = PATH_FIELDS.filter((field) => entry[field]).map((field) => [field, resolve(folder, `${entry[field]}`)]);
  const command = exec?.command?.includes("/") ? { exec: { ...exec, command: resolve(folder, exec.command) } } : {};
  return { ...entry, ...Object.fromEntries(paths), ...command };
}

/** The first file to set something wins. */
function addKubeconfig(merged: Kubeconfig, text: string, file: string): void {
  const document = parseKubeconfig(text, file);
  merged.current ||= document["current-context"] ? String(document["current-context"]) : undefined;
  for (const section of ["context", "cluster", "user"] as const) {
    const entries = document[`${section}s`];
    for (const entry of Array.isArray(entries) ? entries.filter(isPlainObject) : []) {
      const [name, body] = [String(entry.name), entry[section]];
      if (merged[section].has(name)) continue;
      merged[section].set(name, isPlainObject(body) ? withAbsolutePaths(body, dirname(file)) : {});
    }
  }
}

function readKubeconfigs(settings: KubeSettings): { config: Kubeconfig; files?: string[] } {
  const config: Kubeconfig = { context: new Map(), cluster: new Map(), user: new Map() };
  const byValue = settings.KUBE_CONFIG_BASE64;
  if (byValue) {
    addKubeconfig(config, Buffer.from(byValue, "base64").toString(), "--kube-config-base64");
    return { config };
  }
  const usual = (process.env.KUBECONFIG || join(homedir(), ".kube", "config")).split(delimiter).filter(existsSync);
  const named = settings.KUBE_CONFIG?.split(/[,:]/);
  const files = (named ?? usual).map((file) => resolve(file));
  for (const file of files) addKubeconfig(config, readPrivate(file).toString(), file);
  return { config, files };
}

function pick<Entry>(entries: ReadonlyMap<string, Entry>, what: string, name: string | undefined): Entry | undefined {
  if (!name) return undefined;
  const entry = entries.get(name);
  if (entry) return entry;
  throw new NotConfigured({
    message: `the kubeconfig has no ${what} "${name}"`,
    hint: didYouMean(name, entries.keys()),
  });
}

/** The service account of the pod that we run in. */
function inCluster(settings: KubeSettings): { namespace?: string; cluster: ClusterEntry; user: UserEntry } | undefined {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port } = process.env;
  const tokenFile = join(SERVICE_ACCOUNT, "token");
  if (!host || !port || !existsSync(tokenFile) || settings.KUBE_API_SERVER) return undefined;
  const server = `https://${host.includes(":") ? `[${host}]` : host}:${port}`;
  return {
    namespace: readPrivate(join(SERVICE_ACCOUNT, "namespace")).toString().trim(),
    cluster: { server, "certificate-authority": join(SERVICE_ACCOUNT, "ca.crt") },
    user: { tokenFile },
  };
}

function refuseUnconfigured(): never {
  throw new NotConfigured({
    message: "no cluster is configured",
    hint: "set KUBECONFIG and choose a context, or pass --kube-config, --kube-context or --kube-api-server",
  });
}

export const contextNames = (settings: KubeSettings): string[] => [...readKubeconfigs(settings).config.context.keys()];

/** `wanted` is the context in a release's identity. */
export function resolveContext(settings: KubeSettings, wanted?: string): KubeContext {
  if (settings.OFFLINE) throw new NotConfigured(settings.OFFLINE);
  const { config, files } = readKubeconfigs(settings);
  const name = wanted ?? settings.KUBE_CONTEXT ?? config.current;
  const context = pick(config.context, "context", name);
  const pod = config.context.size === 0 ? inCluster(settings) : undefined;
  const [otherCluster, otherUser] = [settings.KUBE_CONTEXT_CLUSTER, settings.KUBE_CONTEXT_USER];
  const { cluster, user, changed } = applyOverrides(
    {
      cluster: pick(config.cluster, "cluster", otherCluster ?? context?.cluster) ?? pod?.cluster ?? {},
      user: pick(config.user, "user", otherUser ?? context?.user) ?? pod?.user ?? {},
    },
    settings,
  );
  return {
    name,
    namespace: context?.namespace || pod?.namespace || "default",
    cluster: { ...cluster, server: cluster.server || refuseUnconfigured() },
    user,
    files: changed || otherCluster || otherUser || pod ? undefined : files,
    limits: { timeout: settings.KUBE_REQUEST_TIMEOUT, qps: settings.KUBE_QPS_LIMIT, burst: settings.KUBE_BURST_LIMIT },
  };
}
