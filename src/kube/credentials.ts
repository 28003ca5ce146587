import { delimiter } from "node:path";
import { rememberSecret } from "../core/redact.ts";
import { runCache, writeScratch } from "../core/scratch.ts";
import { type KubeContext, readPrivate } from "./config.ts";
import { expiryOf, logIn, tryFindSharedLogin } from "./login.ts";

export interface Credentials {
  readonly headers: Readonly<Record<string, string | string[]>>;
  readonly cert?: Buffer | string;
  readonly key?: Buffer | string;
  /** When to ask again, in milliseconds since 1970. */
  readonly expires: number;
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

/** `isRefused` says that the server did not take the last ones. */
export async function credentialsOf(context: KubeContext, isRefused = false): Promise<Credentials> {
  const { user } = context;
  const cluster = { ...context.cluster, "certificate-authority-data": authorityOf(context)?.toString("base64") };
  const answer = user.exec && !user.token ? await logIn(user.exec, cluster, isRefused) : {};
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
  return {
    headers: Object.fromEntries(headers.flatMap(([name, value]) => (value ? [[name, value]] : []))),
    cert: answer.clientCertificateData ?? bytesOf(user["client-certificate-data"], user["client-certificate"]),
    key: answer.clientKeyData ?? bytesOf(user["client-key-data"], user["client-key"]),
    expires: user.exec ? expiryOf(answer) : Date.now() + REREAD_MS,
  };
}

const kubeconfigs = runCache<string>();

/** A `KUBECONFIG` whose current context is this very one, with the `--kube-*` flags in it. The user's others remain. */
export function kubeconfigOf(context: KubeContext): string {
  const { exec } = context.user;
  const login = exec && tryFindSharedLogin(exec, context.cluster);
  const user = { ...context.user };
  if (login) user.exec = { apiVersion: exec.apiVersion, command: "cat", args: [login], interactiveMode: "Never" };
  const config = {
    "current-context": "specwave",
    contexts: [{ name: "specwave", context: { cluster: "specwave", user: "specwave", namespace: context.namespace } }],
    clusters: [{ name: "specwave", cluster: context.cluster }],
    users: [{ name: "specwave", user }],
  };
  const path = kubeconfigs(config, () => writeScratch(".kubeconfig", JSON.stringify(config)));
  return [path, ...(context.files ?? [])].join(delimiter);
}

/** What makes Helm use this very context, even if the kubeconfig's current one changes during the run. */
export function helmConnection(context: KubeContext): Record<string, string | undefined> {
  const { files, user, cluster, name } = context;
  const isAsWritten = files && !(user.exec && tryFindSharedLogin(user.exec, cluster));
  return isAsWritten
    ? { KUBECONFIG: files.join(delimiter), HELM_KUBECONTEXT: name }
    : { KUBECONFIG: kubeconfigOf(context) };
}
