import { delimiter } from "node:path";
import { SpecwaveError } from "../../core/errors.ts";
import { exec } from "../../core/exec.ts";
import { rememberSecret } from "../../core/redact.ts";
import { sessionCache, writeScratch } from "../session.ts";
import { type ExecEntry, type KubeContext, readPrivate } from "./config.ts";
import { setting } from "./overrides.ts";

export interface Credentials {
  readonly headers: Readonly<Record<string, string | string[]>>;
  readonly cert?: Buffer | string;
  readonly key?: Buffer | string;
  /** When to ask again, in milliseconds since 1970. */
  readonly expires: number;
}

interface PluginAnswer {
  readonly token?: string;
  readonly clientCertificateData?: string;
  readonly clientKeyData?: string;
  readonly expirationTimestamp?: string;
}

/** A token in a file is rotated under us. */
const REREAD_MS = 60_000;

function bytesOf(data: string | undefined, path: string | undefined): Buffer | undefined {
  if (data) return Buffer.from(data, "base64");
  return path ? readPrivate(path) : undefined;
}

export function authorityOf({ cluster }: KubeContext): Buffer | undefined {
  return bytesOf(cluster["certificate-authority-data"], cluster["certificate-authority"]);
}

async function askPlugin(plugin: ExecEntry, context: KubeContext): Promise<PluginAnswer> {
  const authority = authorityOf(context)?.toString("base64");
  const cluster = plugin.provideClusterInfo
    ? { ...context.cluster, "certificate-authority-data": authority }
    : undefined;
  const request = { apiVersion: plugin.apiVersion, kind: "ExecCredential", spec: { interactive: false, cluster } };
  const variables = Object.fromEntries((plugin.env ?? []).map(({ name, value }) => [name, value]));
  const { code, stdout, stderr } = await exec(plugin.command, plugin.args ?? [], {
    env: { ...variables, KUBERNETES_EXEC_INFO: JSON.stringify(request) },
    timeoutMs: 120_000,
  });
  const name = `the kubeconfig's credential program ${plugin.command}`;
  if (code !== 0) throw new SpecwaveError({ message: `${name} failed: ${stderr.trim()}`, hint: "log in again" });
  try {
    return JSON.parse(stdout).status ?? {};
  } catch {
    throw new SpecwaveError(`${name} did not print an ExecCredential`);
  }
}

export async function credentialsOf(context: KubeContext): Promise<Credentials> {
  const { user } = context;
  const answer = user.exec && !user.token ? await askPlugin(user.exec, context) : {};
  const fromFile = user.tokenFile ? readPrivate(user.tokenFile).toString().trim() : undefined;
  const token = user.token || fromFile || answer.token || user["auth-provider"]?.config?.["id-token"];
  const basic = user.username && `Basic ${Buffer.from(`${user.username}:${user.password ?? ""}`).toString("base64")}`;
  if (token) rememberSecret(token);
  const headers = Object.entries({
    authorization: token ? `Bearer ${token}` : basic,
    "impersonate-user": user.as,
    "impersonate-group": user["as-groups"],
    "impersonate-uid": user["as-uid"],
  });
  const lasts = user.exec ? Number.POSITIVE_INFINITY : Date.now() + REREAD_MS;
  return {
    headers: Object.fromEntries(headers.flatMap(([name, value]) => (value ? [[name, value]] : []))),
    cert: answer.clientCertificateData ?? bytesOf(user["client-certificate-data"], user["client-certificate"]),
    key: answer.clientKeyData ?? bytesOf(user["client-key-data"], user["client-key"]),
    expires: answer.expirationTimestamp ? Date.parse(answer.expirationTimestamp) - 10_000 : lasts,
  };
}

const kubeconfigs = sessionCache<string>();

/** What makes Helm use this very context, even if the kubeconfig's current one changes during the run. */
export function helmConnection(context: KubeContext): Record<string, string | undefined> {
  const limits = { HELM_QPS: setting("KUBE_QPS_LIMIT"), HELM_BURST_LIMIT: setting("KUBE_BURST_LIMIT") };
  const rates = Object.fromEntries(Object.entries(limits).filter(([, value]) => Number(value) > 0));
  if (context.files) return { ...rates, KUBECONFIG: context.files.join(delimiter), HELM_KUBECONTEXT: context.name };
  const { token, ...user } = context.user;
  const config = {
    "current-context": "specwave",
    contexts: [{ name: "specwave", context: { cluster: "specwave", user: "specwave" } }],
    clusters: [{ name: "specwave", cluster: context.cluster }],
    users: [{ name: "specwave", user }],
  };
  const path = kubeconfigs(config, () => writeScratch(".kubeconfig", JSON.stringify(config)));
  return { ...rates, KUBECONFIG: path, HELM_KUBETOKEN: token };
}
