import { resolve } from "node:path";
import type { OptionSpec } from "./command.ts";

const file = (flag: string, description: string): OptionSpec => ({
  flags: `${flag} <file>`,
  description,
  complete: "file",
});

/** How to reach the cluster. Each overrides what the kubeconfig says. */
export const KUBE_OPTIONS: readonly OptionSpec[] = [
  { ...file("--kube-config", "a kubeconfig, in place of KUBECONFIG; the first one given wins"), repeatable: true },
  { flags: "--kube-config-base64 <text>", description: "a kubeconfig by value" },
  { flags: "--kube-context <name>", description: "the context of releases that name none", complete: "kube-context" },
  { flags: "--kube-context-cluster <name>", description: "a cluster of the kubeconfig, in place of the context's" },
  { flags: "--kube-context-user <name>", description: "a user of the kubeconfig, in place of the context's" },
  { flags: "--kube-api-server <url>", description: "the API server's address" },
  { flags: "--kube-api-server-tls-name <name>", description: "the name to expect in the API server's certificate" },
  { flags: "--no-verify-kube-tls", description: "do not check the API server's certificate" },
  file("--kube-ca", "the API server's certificate authority"),
  { flags: "--kube-ca-data <pem>", description: "the same by value" },
  file("--kube-cert", "a client certificate"),
  { flags: "--kube-cert-data <pem>", description: "the same by value" },
  file("--kube-key", "the client certificate's key"),
  { flags: "--kube-key-data <pem>", description: "the same by value" },
  { flags: "--kube-token <token>", description: "a bearer token; its variable keeps it off the command line" },
  file("--kube-token-path", "a file that holds a bearer token"),
  { flags: "--kube-auth-username <name>", description: "a user name for basic authentication" },
  { flags: "--kube-auth-password <password>", description: "its password" },
  { flags: "--kube-proxy-url <url>", description: "a proxy to reach the API server through" },
  { flags: "--kube-impersonate-user <name>", description: "act as this user" },
  { flags: "--kube-impersonate-group <name>", description: "act as a member of this group", repeatable: true },
  { flags: "--kube-impersonate-uid <uid>", description: "act as this UID" },
  { flags: "--kube-qps-limit <count>", description: "requests a second that each Helm process may make", minimum: 0 },
  { flags: "--kube-burst-limit <count>", description: "requests that it may make in a burst", minimum: 0 },
  { flags: "--kube-request-timeout <duration>", description: "how long to wait for the API server, such as 30s" },
];

/** The `--kube-*` flags of a parsed command line, under the names of their `SPECWAVE_*` variables. */
export function kubeEnvironment(options: object): Record<string, string> {
  const values: Readonly<Record<string, unknown>> = { ...options };
  const environment: Record<string, string> = {};
  for (const { flags, complete } of KUBE_OPTIONS) {
    const [name = ""] = flags.slice(2).split(" ");
    const key = name.replace(/^no-/, "").replace(/-(\w)/g, (_, letter: string) => letter.toUpperCase());
    const value = name.startsWith("no-") ? values[key] === false || undefined : values[key];
    const items = [value ?? []].flat().map(String);
    if (items.length === 0) continue;
    // The provider runs in another folder.
    const texts = complete === "file" ? items.flatMap((item) => item.split(",")).map((path) => resolve(path)) : items;
    environment[`SPECWAVE_${name.toUpperCase().replaceAll("-", "_")}`] = texts.join(",");
  }
  return environment;
}
