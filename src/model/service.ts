import type { MarkedText } from "../core/secret.ts";
import type { Unit } from "./unit.ts";

/** How a host is reached. It is no part of the service: changing it restarts nothing. */
export interface Connection {
  readonly type: "ssh" | "local";
  readonly address: string;
  readonly port?: number;
  readonly user?: string;
  /** Relative to the project root when it lies inside. */
  readonly privateKeyFile?: string;
  /** The content of a key, which takes the place of `privateKeyFile`. */
  readonly privateKey?: MarkedText;
  /** The only public keys that the host may show, each as `type base64`. */
  readonly hostKeys?: readonly string[];
  /** `ansible_ssh_common_args` and its kin, split into words. */
  readonly sshArgs: readonly string[];
  readonly become: boolean;
  readonly becomePassword?: MarkedText;
  /** Why the host could not be reached with these settings. Only the offline checks get such a connection. */
  readonly faults?: readonly string[];
}

export interface PlannedFile {
  readonly role: "environment" | "secrets" | "unit" | "file";
  /** Absolute, on the host. */
  readonly path: string;
  readonly content: MarkedText;
  /** Four octal digits. */
  readonly mode: string;
  readonly owner: string;
  readonly group: string;
}

export interface PlannedPackage {
  readonly name: string;
  /** A version to install and hold, or `latest`. Unset: any version will do. */
  readonly version?: string;
}

/** It runs on the host. */
export type Probe = { readonly tries: number; readonly intervalSeconds: number; readonly timeoutSeconds: number } & (
  | { readonly type: "http" | "https"; readonly host: string; readonly port: number; readonly path: MarkedText }
  | { readonly type: "tcp"; readonly host: string; readonly port: number }
  | { readonly type: "command"; readonly command: MarkedText }
);

/** All that one service puts on one host. A host that only receives `files` has nothing but those. */
export interface PlannedHost {
  readonly name: string;
  readonly connection: Connection;
  /** The system user and group to create. */
  readonly account?: { readonly user: string; readonly group: string };
  readonly packages: readonly PlannedPackage[];
  readonly files: readonly PlannedFile[];
  /** The unit to enable and restart. Unset for `cli: true`. */
  readonly unit?: string;
  readonly beforeRestart?: MarkedText;
  readonly probe?: Probe;
}

export interface PlannedService extends Unit {
  readonly kind: "service";
  /** The host pattern of its spec. It is in no digest, and an older saved plan lacks it. */
  readonly group?: string;
  /** In the order of the rollout. */
  readonly hosts: readonly PlannedHost[];
  readonly serial: number | `${number}%`;
  readonly autoRollback: boolean;
  /** How long each batch must stay healthy after its restart. Unset: the rollout decides. */
  readonly stableSeconds?: number;
  /** Ansible roles to run on each batch before its restart, and the inventory sources that they run with. */
  readonly roles?: { readonly names: readonly string[]; readonly inventory: readonly string[] };
  readonly protect: boolean;
  readonly adopt: boolean;
}

/** Whether the host has the service itself, and not only `files` that the service sends it. */
export function isMember({ account, packages, files, unit }: Omit<PlannedHost, "name" | "connection">): boolean {
  return Boolean(account || unit) || packages.length > 0 || files.some((file) => file.role !== "file");
}
