import { SpecwaveError } from "../../core/errors.ts";
import { rememberSecret } from "../../core/redact.ts";
import type { Scope } from "../../kube/objects.ts";
import { kubernetesStore } from "./kubernetes.ts";
import { postgresStore } from "./postgres.ts";
import type { ReleaseStore } from "./store.ts";

/** Where Helm keeps a release's history. */
export interface Driver {
  /** In one spelling, and without a password. */
  readonly url: string;
  /** Only when it holds a password. */
  readonly secretUrl?: string;
  /** The same for two URLs that differ only in how they log in. */
  readonly place: string;
  readonly env: Readonly<Record<string, string>>;
  open(scope: Scope): ReleaseStore;
}

function postgresDriver(text: string): Driver {
  // Helm ignores a psql:// address in silence, and connects to the default database.
  const address = text.replace(/^\w+:/, "postgres:");
  if (!URL.canParse(address)) throw new SpecwaveError("driverURL is not a valid URL");
  const url = new URL(address);
  const password = url.searchParams.get("password") ?? url.password;
  rememberSecret(password);
  url.password = "";
  url.searchParams.delete("password");
  return {
    url: url.href,
    secretUrl: password ? address : undefined,
    place: `postgres://${url.host}${url.pathname}`,
    env: { HELM_DRIVER: "sql", HELM_DRIVER_SQL_CONNECTION_STRING: address },
    open: (scope) => postgresStore(scope, address),
  };
}

export function parseDriver(text: string): Driver {
  if (/^(psql|postgres|postgresql):\/\//i.test(text)) return postgresDriver(text);
  const kind = /^kubernetes:\/\/(secret|configmap)s?\/?$/i.exec(text)?.[1]?.toLowerCase();
  if (kind !== "secret" && kind !== "configmap") {
    throw new SpecwaveError("driverURL must be kubernetes://secrets, kubernetes://configmaps or a PostgreSQL URL");
  }
  const url = `kubernetes://${kind}s`;
  return { url, place: url, env: { HELM_DRIVER: kind }, open: (scope) => kubernetesStore(scope, kind) };
}
