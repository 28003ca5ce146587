import { parseReport, printBytes, report, type Script, sh } from "../../hosts/script.ts";
import { type Deployment, digestOf, rememberSecretsIn } from "./deployment.ts";
import type { ServiceHost } from "./service-host.ts";

const RECORDS = "/var/lib/specwave/services";
const FORMAT = 1;
const REVISIONS_KEPT = 20;

/** The number of the revision that holds what was on a host before specwave changed it. */
export const FOUND = 0;

/** Something on a host that a service looks after, and takes away when it leaves. */
export type Claim = `${"file" | "unit" | "hold"}:${string}`;

export interface RevisionEntry {
  /** The same on every host of one rollout. */
  readonly number: number;
  readonly time: string;
  readonly user?: string;
  readonly commit?: string;
  /** `started` stays behind when a run is cut short. */
  readonly outcome: "found" | "started" | "deployed" | "failed";
  readonly rollbackTo?: number;
  /** Of this host's deployment. */
  readonly digest: string;
  /** Of all hosts' deployments, so that a canary and the rest of its rollout share a number. */
  readonly rollout: string;
  /** The exact version of each package that has one in the spec. */
  readonly versions: Readonly<Record<string, string>>;
  readonly roles: readonly string[];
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
  /** Oldest first. */
  readonly revisions: readonly RevisionEntry[];
}

const folderOf = (service: string): string => `${RECORDS}/${service}`;
const revisionPath = (service: string, number: number): string => `${folderOf(service)}/revision-${number}.json`;

export function entryOf(record: HostRecord | undefined, number: number | undefined): RevisionEntry | undefined {
  return record?.revisions.find((entry) => entry.number === number);
}

export const isGood = ({ outcome }: RevisionEntry): boolean => outcome === "deployed" || outcome === "found";

/** Whether the last rollout to a host was of this deployment, and ran to its end. */
export function isOnRecord(record: HostRecord | undefined, deployment: Deployment): boolean {
  if (!record || record.restartOwed || record.current !== record.good) return false;
  return entryOf(record, record.current)?.digest === digestOf(deployment);
}

/** The record with this entry in it, less the entries that are too old to keep. */
export function withEntry(record: HostRecord, entry: RevisionEntry): HostRecord {
  const all = [...record.revisions.filter(({ number }) => number !== entry.number), entry];
  const revisions = all.filter(({ number }, index) => index >= all.length - REVISIONS_KEPT || number === record.good);
  return { ...record, revisions };
}

export function claimsOf({ files, unit, packages }: Deployment): Claim[] {
  return [
    ...files.map(({ path }): Claim => `file:${path}`),
    ...(unit ? [`unit:${unit}` as const] : []),
    ...packages.filter(({ version }) => version && version !== "latest").map(({ name }): Claim => `hold:${name}`),
  ];
}

export function claimed(kind: "file" | "unit" | "hold", claims: readonly Claim[]): string[] {
  return claims.filter((claim) => claim.startsWith(`${kind}:`)).map((claim) => claim.slice(kind.length + 1));
}

/** Prints the path of each other service's record on the host that has this claim, and fails when there is none. */
function otherClaimants(service: string, claim: Claim): Script {
  const own = `${folderOf(service)}/record.json`;
  return sh`grep -lsF -e ${JSON.stringify(claim)} ${RECORDS}/*/record.json | grep -vxF -e ${own}`;
}

/** A condition: true when another service's record on the host has this claim. */
export const isClaimedByAnother = (service: string, claim: Claim): Script =>
  sh`${otherClaimants(service, claim)} >/dev/null`;

/** Adds the records of the other services that have this claim to a report, if there are any. */
export function reportClaimants(key: string, service: string, claim: Claim): Script {
  return sh`if records=$(${otherClaimants(service, claim)}); then ${report(key, sh`cat $records 2>/dev/null`)}; fi`;
}

/** The stamps on the records that `reportClaimants` gave. */
export function ownersIn(records: Buffer | undefined): string[] {
  const owners = (records?.toString().split("\n") ?? []).map((line) => tryParseObject(line).owner);
  return owners.filter((owner) => typeof owner === "string");
}

function store(path: string, content: object): Script {
  return sh`(umask 077; ${printBytes(`${JSON.stringify({ format: FORMAT, ...content })}\n`)} >${`${path}.new`})
    sync ${`${path}.new`}
    mv -f ${`${path}.new`} ${path}`;
}

export function storeRevision(service: string, number: number, deployment: Deployment): Script {
  return sh`[ -d ${folderOf(service)} ] || install -d -m 700 /var/lib/specwave ${RECORDS} ${folderOf(service)}
    ${store(revisionPath(service, number), deployment)}`;
}

export function storeRecord(service: string, record: HostRecord, before: HostRecord | undefined): Script {
  const expired = (before?.revisions ?? []).filter(({ number }) => !entryOf(record, number));
  return sh`${store(`${folderOf(service)}/record.json`, record)}
    ${expired.map(({ number }) => sh`rm -f ${revisionPath(service, number)}`)}`;
}

export const deleteRecords = (service: string): Script => sh`rm -rf -- ${folderOf(service)}`;

/** Adds the service's record, if there is one, to a report. */
export function reportRecord(service: string): Script {
  const path = `${folderOf(service)}/record.json`;
  return sh`if [ -e ${path} ]; then ${report("record", sh`cat ${path}`)}; fi`;
}

export function recordIn(host: ServiceHost, answers: ReadonlyMap<string, Buffer>): HostRecord | undefined {
  const bytes = answers.get("record");
  return bytes && parseStored<HostRecord>(host, "record.json", bytes, ["claims", "revisions"]);
}

export async function readRecord(host: ServiceHost, lock?: Script): Promise<HostRecord | undefined> {
  const script = sh`${lock}
    ${reportRecord(host.service)}`;
  return recordIn(host, parseReport(await host.run("read its record", script)));
}

export async function readRevision(host: ServiceHost, number: number): Promise<Deployment> {
  const script = report("revision", sh`cat ${revisionPath(host.service, number)} 2>/dev/null`);
  const bytes = parseReport(await host.run(`read revision ${number}`, script)).get("revision");
  const deployment = parseStored<Deployment>(host, `revision-${number}.json`, bytes, ["files", "packages", "roles"]);
  rememberSecretsIn(deployment);
  return deployment;
}

function parseStored<T>(host: ServiceHost, name: string, bytes: Buffer | undefined, lists: readonly string[]): T {
  const path = `${folderOf(host.service)}/${name}`;
  const { format, ...content } = tryParseObject(String(bytes));
  if (typeof format === "number" && format > FORMAT) {
    throw host.error(`${path} has format ${format}, from a newer specwave`, { hint: "upgrade specwave" });
  }
  if (format !== FORMAT || !lists.every((key) => Array.isArray(content[key]))) {
    const hint = `delete ${folderOf(host.service)} there; \`specwave up --refresh\` then adopts the service again`;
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
