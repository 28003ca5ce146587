import type { MarkedText } from "../core/secret.ts";
import type { PlannedRoles } from "./play.ts";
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

/** Bytes that no plan, diff or state holds. A host is sent them only if it lacks them. */
export interface Blob {
  readonly sha256: string;
  readonly size: number;
}

/** What stands for a blob wherever a file's text would. */
export const describeBlob = ({ sha256, size }: Blob): string => `(${size} bytes, sha256 ${sha256})\n`;

/** Where a blob or an artifact comes from. `file` is relative to the project root when it lies inside. */
export type BlobSource = { readonly file: string } | { readonly url: MarkedText };

/** Where a saved plan keeps its copy of a blob. */
export const blobInPlan = (sha256: string): string => `artifacts/${sha256}`;

export interface PlannedFile {
  readonly role: "environment" | "secrets" | "unit" | "file";
  /** Absolute, on the host. */
  readonly path: string;
  readonly content: MarkedText;
  /** Four octal digits. */
  readonly mode: string;
  readonly owner: string;
  readonly group: string;
  /** Set for a file that is not text. `content` then only describes it. */
  readonly blob?: Blob;
  /** Set for a secret that is not text. `content` is then its base64. */
  readonly encoding?: "base64";
  /** What a change to it calls for. Unset: a restart. */
  readonly onChange?: "reload" | "none";
  /** The instance that it belongs to. Unset: all of them. */
  readonly instance?: string;
}

export interface PlannedDirectory extends Pick<PlannedFile, "path" | "mode" | "owner" | "group"> {}

/** A program that is shipped as one file. */
export interface Artifact {
  readonly kind: "tar" | "zip" | "file" | "deb" | "rpm";
  /** The service's name, which names its folder in /opt and a plain file in there. */
  readonly name: string;
  /** Empty when an offline check finds that the file has not been built. */
  readonly sha256: string;
  /** Unset for a URL. */
  readonly size?: number;
  readonly version?: string;
  readonly strip: number;
  readonly keep: number;
}

export const isPackage = ({ kind }: Pick<Artifact, "kind">): boolean => kind === "deb" || kind === "rpm";

/** The folder that holds a service's `releases` and the link `current`. */
export const homeOf = (service: string): string => `/opt/${service}`;

/** The `host` of a command that runs on the machine that runs specwave. */
export const LOCAL = "local";

export interface HostCommand {
  readonly run: MarkedText;
  /** `LOCAL`, or a key of the service's `delegates`. Unset: the host itself. */
  readonly host?: string;
}

/** The hosts that `drain` and `undrain` run on, by the pattern that names them. */
export type Delegates = Readonly<Record<string, readonly { readonly name: string; readonly connection: Connection }[]>>;

export interface PlannedInstance {
  readonly name: string;
  readonly unit: string;
  readonly check?: MarkedText;
  readonly probe?: Probe;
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
  /** The unit to enable and restart, which for a job is its timer. Unset for `cli: true`, and with `instances`. */
  readonly unit?: string;
  /** The unit that the timer starts. */
  readonly job?: { readonly unit: string; readonly calendar: string };
  readonly instances?: readonly PlannedInstance[];
  /** Its units are to be stopped and disabled. */
  readonly stopped?: true;
  readonly artifact?: Artifact;
  readonly directories?: readonly PlannedDirectory[];
  /** By SHA-256. They are no part of a revision, so a file that only moves restarts nothing. */
  readonly sources?: Readonly<Record<string, BlobSource>>;
  readonly check?: MarkedText;
  readonly drain?: HostCommand;
  readonly undrain?: HostCommand;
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
  /** How long to wait between batches. */
  readonly pauseSeconds?: number;
  readonly delegates?: Delegates;
  /** The name under which hosts may still have it. */
  readonly renamedFrom?: string;
  /** Ansible roles to run on each batch before its restart, and the inventory sources that they run with. */
  readonly roles?: PlannedRoles;
  readonly protect: boolean;
  readonly adopt: boolean;
}

/** Whether the host has the service itself, and not only `files` that the service sends it. */
export function isMember({ account, packages, files, unit }: Omit<PlannedHost, "name" | "connection">): boolean {
  return Boolean(account || unit) || packages.length > 0 || files.some((file) => file.role !== "file");
}
