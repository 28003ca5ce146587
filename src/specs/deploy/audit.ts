// Compares one host with the revision that its own record says it has.
import { plainText } from "../../core/secret.ts";
import type { DropIn } from "../../hosts/drop-ins.ts";
import type { HandlerContext } from "../../model/handler.ts";
import { type Deployment, digestOf, type HostFile, NOTHING, rememberSecretsIn } from "./deployment.ts";
import { type Difference, differences } from "./differences.ts";
import {
  asFound,
  fileAsFound,
  handMadeDropIns,
  hasContent,
  hasPermissions,
  inspect,
  type Observation,
} from "./inspect.ts";
import { entryOf, type HostRecord, isFinished, isLeftDrained, type RevisionEntry, readRevision } from "./record.ts";
import type { ServiceHost } from "./service-host.ts";
import type { ShownHost } from "./snapshot.ts";
import { fingerprintOf, type HostState } from "./state.ts";

/** A host, and what it should have. */
export interface Reading {
  /** The revision that was last begun there. Without a record it is unset, and `deployment` is the planned one. */
  readonly entry: RevisionEntry | undefined;
  readonly deployment: Deployment;
  readonly found: Observation;
  /** The stamp that the record should bear. */
  readonly owner: string;
}

export interface Audit extends Reading {
  /** How the host's record disagrees with the state. */
  readonly faults: readonly string[];
  /** What was changed there since the revision was deployed. */
  readonly changes: readonly Difference[];
  /** The host as it is, for a snapshot. */
  readonly shown: ShownHost;
}

/** Reads a host. One script is enough for a host that has what is planned. Any other has its revision read too. */
export async function readHost(host: ServiceHost, planned: Deployment = NOTHING): Promise<Reading> {
  return { ...(await readAgainst(host, planned)), owner: host.owner };
}

async function readAgainst(host: ServiceHost, planned: Deployment): Promise<Omit<Reading, "owner">> {
  rememberSecretsIn(planned);
  const found = await inspect(host, planned);
  const { record } = found;
  const entry = entryOf(record, record?.current);
  if (!record || !entry) return { entry, deployment: planned, found };
  if (!isFinished(record)) return { entry, ...(await readUnfinished(host, record)) };
  if (entry.digest === digestOf(planned)) return { entry, deployment: planned, found };
  const deployment = await readRevision(host, entry.number);
  return { entry, deployment, found: await inspect(host, deployment) };
}

/** After a rollout that did not finish, each file may rightly be as either of two revisions has it. */
async function readUnfinished(
  host: ServiceHost,
  { current, good }: HostRecord,
): Promise<Pick<Reading, "deployment" | "found">> {
  const [begun, last] = await Promise.all([
    readRevision(host, current),
    good === undefined ? NOTHING : readRevision(host, good),
  ]);
  const left = last.files.filter(({ path }) => !begun.files.some((file) => file.path === path));
  const found = await inspect(host, { ...begun, files: [...begun.files, ...left] });
  const files = [...begun.files, ...left].flatMap((file) => {
    const versions = [...begun.files, ...last.files].filter(({ path }) => path === file.path);
    const real = found.files.get(file.path);
    if (!real) return versions.length > 1 ? file : [];
    const equal = versions.filter((version) => hasContent(version, real));
    return equal.find((version) => hasPermissions(version, real)) ?? equal[0] ?? file;
  });
  return { deployment: { ...begun, files }, found };
}

/** Says what a reading means. `planned` is what the stack wants on the host now, if that is known. */
export function audit(reading: Reading, known: HostState, context: HandlerContext, planned?: Deployment): Audit {
  const { deployment, found } = reading;
  const dropIns = handMadeDropIns(found);
  const changes: Difference[] = [
    ...changesIn(reading, known).filter(({ entry }) => !isSentByAnother(entry, found, planned)),
    ...dropIns.map(({ path }) => ({ entry: path, text: `${path} was added` })),
  ];
  const files = [...asFound(deployment, found).files, ...dropIns.map((dropIn) => dropInAsFound(dropIn, planned))];
  const shown = {
    name: known.name,
    deployment: { ...deployment, files },
    missing: deployment.files.map(({ path }) => path).filter((path) => !found.files.has(path)),
    remarks: changes.flatMap(({ remark }) => (remark ? [remark] : [])),
  };
  return { ...reading, faults: faultsOf(reading, known, context), changes, shown };
}

function changesIn({ entry, deployment, found }: Reading, known: HostState): Difference[] {
  if (!entry || !found.record) return known.applied ? differences(deployment, deployment.packages, found) : [];
  // A rollout that did not finish says nothing of what its user, its packages and its unit should be like.
  if (isFinished(found.record)) return differences(deployment, deployment.packages, found);
  return differences({ ...NOTHING, files: deployment.files }, [], found);
}

/** Whether another service that ships the same file has written the planned version, or will be left with the file. */
function isSentByAnother(path: string | undefined, found: Observation, planned: Deployment | undefined): boolean {
  const real = path === undefined ? undefined : found.files.get(path);
  if (!planned || !real?.isShared) return false;
  const file = planned.files.find((each) => each.path === path);
  return file === undefined || (hasContent(file, real) && hasPermissions(file, real));
}

function dropInAsFound(dropIn: DropIn, planned: Deployment | undefined): HostFile {
  const { path, mode, owner, group } = dropIn;
  const content = planned?.files.find((file) => file.path === path)?.content ?? plainText("");
  return fileAsFound({ role: "unit", path, mode, owner, group, content }, dropIn);
}

function faultsOf(
  { entry, deployment, found: { record }, owner }: Reading,
  known: HostState,
  context: HandlerContext,
): string[] {
  if (!record || !entry) return known.applied ? ["it has no record of the service"] : [];
  const isKnown = isFinished(record)
    ? known.applied === fingerprintOf(deployment, context)
    : known.trouble?.kind === "failed";
  const unfinished = `revision ${entry.number} ${entry.outcome === "failed" ? "failed" : "was cut short"}`;
  const isOnlyDrained = isFinished({ ...record, drained: undefined });
  return [
    record.owner !== owner && `the service now belongs to ${record.owner}`,
    !isKnown && isFinished(record) && `it has revision ${entry.number} instead`,
    !isKnown && !isOnlyDrained && unfinished,
    !isKnown && isLeftDrained(record) && "it is still drained",
  ].filter((fault) => typeof fault === "string");
}

/** Why the next apply has work to do on a host. Trouble that an earlier run left comes first. */
export function troubleOf({ trouble }: HostState, { entry, faults, changes }: Audit): HostState["trouble"] {
  if (trouble && trouble.kind !== "drifted") return trouble;
  const details = [...faults, ...(entry ? changes.map(({ text }) => text) : [])];
  return details.length > 0 ? { kind: "drifted", detail: details.join(", ") } : undefined;
}
