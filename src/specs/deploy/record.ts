import { batched } from "../../hosts/batch.ts";
import { linkOf } from "../../hosts/releases.ts";
import { parseReport, printBytes, report, type Script, sh } from "../../hosts/script.ts";
import { type Artifact, type HostCommand, homeOf, isPackage } from "../../model/service.ts";
import { type Deployment, digestOf, rememberSecretsIn, unitsOf } from "./deployment.ts";
import type { ServiceHost } from "./service-host.ts";

const RECORDS = "/var/lib/specwave/services";
const FORMAT = 1;
export const REVISIONS_KEPT = 20;

/** The number of the revision that holds what was on a host before specwave changed it. */
export const FOUND = 0;

/** Something on a host that a service looks after, and takes away when it leaves. */
export type Claim = `${ClaimKind}:${string}`;
type ClaimKind = "file" | "unit" | "job" | "hold";

export interface RevisionEntry {
  /** The same on every host of one rollout. */
  readonly number: number;
  readonly time: string;
  readonly user?: string;
  readonly commit?: string;
  /** The work tree differed from `commit`. */
  readonly dirty?: boolean;
  /** `started` stays behind when a run is cut short. */
  readonly outcome: "found" | "started" | "deployed" | "failed";
  readonly rollbackTo?: number;
  /** The wait between batches, which a rollback to this revision keeps. It is in no digest. */
  readonly pauseSeconds?: number;
  /** Of this host's deployment. */
  readonly digest: string;
  /** Of all hosts' deployments, so that a canary and the rest of its rollout share a number. */
  readonly rollout: string;
  /** The exact version of each package that has one in the spec. */
  readonly versions: Readonly<Record<string, string>>;
  readonly roles: readonly string[];
  /** `home` is unset for a package file. */
  readonly artifact?: Pick<Artifact, "sha256" | "version" | "keep"> & { readonly home?: string };
  /** The SHA-256 of each file that is a blob, by its path. */
  readonly blobs?: Readonly<Record<string, string>>;
  /** It has a `drain`, which a removal must run. */
  readonly drains?: true;
}

/** What a host remembers of one service. It is written before any change, so it is never behind the host. */
export interface HostRecord {
  readonly owner: string;
  /** The inventory's name for this host. */
  readonly host: string;
  readonly claims: readonly Claim[];
  /** The revision that was last begun. */
  readonly current: number;
  /** The last revision that worked. */
  readonly good?: number;
  /** The process may be older than its files or its package. */
  readonly restartOwed: boolean;
  /** The process may not have read a file that it only needs to reload. */
  readonly reloadOwed?: true;
  /** It may be out of service. `onPurpose`: it is stopped, and stays so. */
  readonly drained?: { readonly undrain?: HostCommand; readonly onPurpose?: true };
  /** The folders in /opt that may hold its releases. */
  readonly homes?: readonly string[];
  /**
   * The unit's drop-ins that are no drift: those that were there before the first rollout, and those that a role, a
   * package or `before_restart` made. Unset in an older record, where it means those that are older than the record.
   */
  readonly dropIns?: readonly string[];
  /** Oldest first. */
  readonly revisions: readonly RevisionEntry[];
}

export const folderOf = (service: string): string => `${RECORDS}/${service}`;
export const recordPath = (service: string): string => `${folderOf(service)}/record.json`;
export const blobsFolder = (service: string): string => `${folderOf(service)}/blobs`;
const revisionPath = (service: string, number: number): string => `${folderOf(service)}/revision-${number}.json`;

export function entryOf(record: HostRecord | undefined, number: number | undefined): RevisionEntry | undefined {
  return record?.revisions.find((entry) => entry.number === number);
}

export const isGood = ({ outcome }: RevisionEntry): boolean => outcome === "deployed" || outcome === "found";

/** Whether the last rollout to a host ran to its end, or was undone. */
export const isFinished = (record: HostRecord): boolean =>
  record.current === record.good && !record.restartOwed && !record.reloadOwed && !isLeftDrained(record);

/** Whether a host is out of service, and should not be. */
export const isLeftDrained = (record: HostRecord | undefined): boolean =>
  record?.drained !== undefined && !record.drained.onPurpose;

/** Whether the last rollout to a host was of this deployment, and ran to its end. */
export function isOnRecord(record: HostRecord | undefined, deployment: Deployment): boolean {
  if (!record || !isFinished(record)) return false;
  return entryOf(record, record.current)?.digest === digestOf(deployment);
}

/** The record with this entry in it, less the entries that are too old to keep. */
export function withEntry(record: HostRecord, entry: RevisionEntry): HostRecord {
  const all = [...record.revisions.filter(({ number }) => number !== entry.number), entry];
  const revisions = all.filter(({ number }, index) => index >= all.length - REVISIONS_KEPT || number === record.good);
  return { ...record, revisions };
}

/** The folder that the deployment's artifact is unpacked in. */
export const tryHomeOf = ({ artifact }: Deployment): string | undefined =>
  artifact && !isPackage(artifact) ? homeOf(artifact.name) : undefined;

export function claimsOf(deployment: Deployment): Claim[] {
  const { files, job, packages } = deployment;
  const home = tryHomeOf(deployment);
  const link = home ? linkOf(home) : deployment.link?.path;
  return [
    ...files.map(({ path }): Claim => `file:${path}`),
    ...(link ? [`file:${link}` as const] : []),
    ...unitsOf(deployment).map((unit): Claim => `unit:${unit}`),
    ...(job ? [`job:${job.unit}` as const] : []),
    ...packages.filter(({ version }) => version && version !== "latest").map(({ name }): Claim => `hold:${name}`),
  ];
}

export function claimed(kind: ClaimKind, claims: readonly Claim[]): string[] {
  return claims.filter((claim) => claim.startsWith(`${kind}:`)).map((claim) => claim.slice(kind.length + 1));
}

/** A condition that is true when another service's record on the host has this claim. */
export function isClaimedByAnother(service: string, claim: Claim): Script {
  return sh`grep -lsF -e ${JSON.stringify(claim)} ${RECORDS}/*/record.json |
    grep -vxF -e ${recordPath(service)} >/dev/null`;
}

function store(path: string, content: object): Script {
  return sh`(umask 077; ${printBytes(`${JSON.stringify({ format: FORMAT, ...content })}\n`)} >${`${path}.new`})
    sync ${`${path}.new`}
    mv -f ${`${path}.new`} ${path}`;
}

export const makeFolder = (service: string): Script =>
  sh`[ -d ${folderOf(service)} ] || install -d -m 700 /var/lib/specwave ${RECORDS} ${folderOf(service)}`;

export function storeRevision(service: string, number: number, deployment: Deployment): Script {
  return sh`${makeFolder(service)}
    ${store(revisionPath(service, number), deployment)}`;
}

export function storeRecord(service: string, record: HostRecord, before: HostRecord | undefined): Script {
  const expired = (before?.revisions ?? []).filter(({ number }) => !entryOf(record, number));
  return sh`${store(recordPath(service), record)}
    ${expired.map(({ number }) => sh`rm -f ${revisionPath(service, number)}`)}`;
}

export const deleteRecords = (service: string): Script => sh`rm -rf -- ${folderOf(service)}`;

/** Reports the records of these services, and of all others that claim one of these files or any drop-in. */
export function reportRecords(services: readonly string[], paths: readonly string[] = []): Script {
  const patterns = [".service.d/", ...paths.map((path) => JSON.stringify(`file:${path}`))];
  const list = sh`printf '%s\n' ${services.map(recordPath)}
    printf '%s\n' ${patterns} | grep -lsF -f - ${RECORDS}/*/record.json`;
  // A record that is empty gives `grep` no line to print, and must not pass for one that is missing.
  const print = sh`grep -asH '' $({ ${list}; } | sort -u) || true
    for path in ${services.map(recordPath)}; do [ ! -e "$path" ] || echo "$path:"; done`;
  return report("records", print);
}

/** The text of each record in a report, by its service. */
export function recordsIn(answers: ReadonlyMap<string, Buffer>): Map<string, string> {
  const texts = new Map<string, string>();
  for (const line of String(answers.get("records")).split("\n")) {
    const [, service, text] = /^\/([^/]+)\/record\.json:(.*)$/s.exec(line.slice(RECORDS.length)) ?? [];
    if (service) texts.set(service, (texts.get(service) ?? "") + text);
  }
  return texts;
}

/** A service that claims a file. */
export interface Claimant {
  readonly service: string;
  readonly owner: unknown;
}

/** The services that claim each file, by its path. A damaged record claims nothing. */
export function claimantsIn(records: ReadonlyMap<string, string>): Map<string, Claimant[]> {
  const claimants = new Map<string, Claimant[]>();
  for (const [service, text] of records) {
    const { owner, claims } = tryParseObject(text);
    for (const path of claimed("file", Array.isArray(claims) ? claims.map((claim) => String(claim) as Claim) : [])) {
      claimants.set(path, [...(claimants.get(path) ?? []), { service, owner }]);
    }
  }
  return claimants;
}

export function parseRecord(host: ServiceHost, text: string | undefined): HostRecord | undefined {
  return text === undefined ? undefined : parseStored<HostRecord>(host, "record.json", text, ["claims", "revisions"]);
}

export async function readRecord(host: ServiceHost, lock?: Script): Promise<HostRecord | undefined> {
  const script = sh`${lock}
    ${reportRecords([host.service])}`;
  return parseRecord(host, recordsIn(parseReport(await host.run("read its record", script))).get(host.service));
}

const readText = batched(async (host, paths: readonly string[]) => {
  const script = sh`${paths.map((path, index) => report(`file:${index}`, sh`cat ${path} 2>/dev/null`))}`;
  const answers = parseReport(await host.run("read its revisions", script));
  return paths.map((_, index) => String(answers.get(`file:${index}`)));
});

export async function readRevision(host: ServiceHost, number: number): Promise<Deployment> {
  const text = await readText(host, revisionPath(host.service, number));
  const deployment = parseStored<Deployment>(host, `revision-${number}.json`, text, ["files", "packages", "roles"]);
  rememberSecretsIn(deployment);
  return deployment;
}

function parseStored<T>(host: ServiceHost, name: string, text: string, lists: readonly string[]): T {
  const path = `${folderOf(host.service)}/${name}`;
  const { format, ...content } = tryParseObject(text);
  if (typeof format === "number" && format > FORMAT) {
    throw host.error(`${path} has format ${format}, from a newer specwave`, { hint: "upgrade specwave" });
  }
  if (format !== FORMAT || !lists.every((key) => Array.isArray(content[key]))) {
    const hint = `delete ${folderOf(host.service)} there; \`specwave up\` then adopts the service again`;
    throw host.error(`${path} is missing or damaged`, { hint });
  }
  return content as T;
}

/** The parser's own error would quote the text, which may be secret. */
function tryParseObject(text: string): Record<string, unknown> {
  try {
    return { ...JSON.parse(text) };
  } catch {
    return {};
  }
}
