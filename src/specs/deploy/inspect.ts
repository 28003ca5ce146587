import { plainText } from "../../core/secret.ts";
import { hasAccountIn, reportAccounts } from "../../hosts/accounts.ts";
import { batched } from "../../hosts/batch.ts";
import { type DropIn, dropInsIn, reportDropIns } from "../../hosts/drop-ins.ts";
import { type FileContent, filesIn, reportFiles } from "../../hosts/files.ts";
import type { Host } from "../../hosts/host.ts";
import {
  hasVersion,
  newestVersions,
  onlyPackages,
  type Packages,
  packagesIn,
  reportPackages,
} from "../../hosts/packages.ts";
import { parseReport, report, type Script, sh } from "../../hosts/script.ts";
import { reportUnits, type UnitState, unitsIn } from "../../hosts/systemd.ts";
import type { PlannedPackage } from "../../model/service.ts";
import { bytesOf, type Deployment, type HostFile } from "./deployment.ts";
import { markLike } from "./found-text.ts";
import {
  type Claimant,
  claimantsIn,
  claimed,
  type HostRecord,
  parseRecord,
  recordPath,
  recordsIn,
  reportRecords,
} from "./record.ts";
import type { ServiceHost } from "./service-host.ts";

/** A file as it is on a host. */
export interface FoundFile extends FileContent {
  /** Whether another service on the host looks after it. */
  readonly isShared: boolean;
  /** The stamps of those services. */
  readonly sharedWith: readonly string[];
}

/** What a host has of the things that a deployment names. */
export interface Observation {
  readonly record: HostRecord | undefined;
  readonly hasAccount: boolean;
  readonly packages: Packages;
  readonly files: ReadonlyMap<string, FoundFile>;
  readonly unit: UnitState | undefined;
  /** The unit's drop-ins that belong to no package and to no service. */
  readonly dropIns: readonly DropIn[];
  /** The host's clock, in seconds. */
  readonly time: string;
}

interface Question {
  readonly service: string;
  readonly deployment: Deployment;
}

/** The record is still text, so that a damaged one fails only its own service. */
type Answer = Omit<Observation, "record"> & { readonly record: string | undefined };

/** Looks at any number of services with one script, whose count of processes hardly grows with them. */
async function inspectAll(host: Host, questions: readonly Question[], lock?: Script): Promise<Answer[]> {
  const deployments = questions.map(({ deployment }) => deployment);
  const expected = deployments.flatMap(({ files }) => files.map((file) => ({ ...file, bytes: bytesOf(file) })));
  const units = [...new Set(deployments.flatMap(({ unit }) => unit ?? []))];
  const script = sh`${lock}
    ${reportRecords(
      questions.map(({ service }) => service),
      expected.map(({ path }) => path),
    )}
    ${reportAccounts(deployments.flatMap(({ account }) => account ?? []))}
    ${reportPackages([...new Set(deployments.flatMap(packageNames))])}
    ${reportFiles(expected)}
    ${reportUnits(units)}
    ${questions.map(({ service, deployment: { unit } }) => sh`${unit && reportDropIns(unit, recordPath(service))}`)}
    ${report("time", sh`date +%s.%6N`)}`;
  const answers = parseReport(await host.run("look at its services", script));

  const records = recordsIn(answers);
  const claimants = claimantsIn(records);
  const [packages, states, files] = [packagesIn(answers), unitsIn(answers), filesIn(answers, expected)];
  return questions.map(({ service, deployment }) => {
    const { account, unit } = deployment;
    const own = files.splice(0, deployment.files.length).filter((file) => file !== undefined);
    return {
      record: records.get(service),
      hasAccount: account !== undefined && hasAccountIn(answers, account),
      packages: onlyPackages(packages, packageNames(deployment)),
      files: new Map(own.map((file) => [file.path, { ...file, ...sharingOf(service, claimants.get(file.path)) }])),
      unit: unit ? states[units.indexOf(unit)] : undefined,
      dropIns: unit ? dropInsIn(answers, unit).filter(({ path }) => !claimants.has(path)) : [],
      time: String(answers.get("time")).trim(),
    };
  });
}

const packageNames = ({ packages }: Deployment): string[] => packages.map(({ name }) => name);

function sharingOf(service: string, claimants: readonly Claimant[] = []): Pick<FoundFile, "isShared" | "sharedWith"> {
  const owners = claimants.filter((claimant) => claimant.service !== service).map(({ owner }) => owner);
  return { isShared: owners.length > 0, sharedWith: owners.filter((owner) => typeof owner === "string") };
}

const inspectTogether = batched<Question, Answer>(inspectAll);

/** Looks at a host, and changes nothing. Without a lock, services that ask at the same time share one script. */
export async function inspect(host: ServiceHost, deployment: Deployment, lock?: Script): Promise<Observation> {
  const question = { service: host.service, deployment };
  const [answer] = lock ? await inspectAll(host, [question], lock) : [await inspectTogether(host, question)];
  if (!answer || (deployment.unit && !answer.unit)) throw host.error("systemd does not answer there");
  if (deployment.packages.length > 0 && !answer.packages.manager) {
    throw host.error("packages need apt or dnf, and it has neither");
  }
  return { ...answer, record: parseRecord(host, answer.record) };
}

/** The drop-ins that someone made since the service came to the host. */
export function handMadeDropIns({ record, dropIns }: Observation): DropIn[] {
  if (!record || claimed("unit", record.claims).length === 0) return [];
  return dropIns.filter(({ path, isNewer }) => (record.dropIns ? !record.dropIns.includes(path) : isNewer));
}

/** The deployment's packages, with `latest` replaced by the version that it means on this host now. */
export async function resolveLatest(
  host: ServiceHost,
  deployment: Deployment,
  found: Packages,
): Promise<PlannedPackage[]> {
  const names = deployment.packages.filter(({ version }) => version === "latest").map(({ name }) => name);
  const newest = found.manager && names.length > 0 ? await newestVersions(host, found.manager, names) : {};
  return deployment.packages.map(({ name, version }) => ({
    name,
    version: version === "latest" ? (newest[name] ?? found.versions[name]) : version,
  }));
}

/** A file that another service looks after is no sign of this one. */
export const hasAnything = ({ files, unit }: Observation): boolean =>
  [...files.values()].some(({ isShared }) => !isShared) || unit?.isRunning === true;

export const hasContent = (file: HostFile, found: FoundFile | undefined): boolean =>
  found?.bytes.equals(bytesOf(file)) ?? false;

export const hasPermissions = (file: HostFile, found: FoundFile | undefined): boolean =>
  file.mode === found?.mode && file.owner === found.owner && file.group === found.group;

/** A file that was found on a host, with its secrets marked by way of the file that should be there. */
export function fileAsFound(file: HostFile, { bytes, mode, owner, group }: FileContent): HostFile {
  const text = bytes.toString();
  const content = Buffer.from(text).equals(bytes)
    ? { content: markLike(text, mode, file), base64: undefined }
    : { content: plainText(`(${bytes.length} bytes, not text)\n`), base64: bytes.toString("base64") };
  return { ...file, mode, owner, group, ...content };
}

/** The deployment as it really is on the host. What cannot be seen there, such as the probe, stays as it is. */
export function asFound(deployment: Deployment, found: Observation): Deployment {
  const files = deployment.files.flatMap((file) => {
    const real = found.files.get(file.path);
    return real ? fileAsFound(file, real) : [];
  });
  const packages = deployment.packages.flatMap((wanted) => {
    const version = found.packages.versions[wanted.name];
    if (hasVersion(found.packages, wanted)) return [wanted];
    return version === undefined ? [] : [{ name: wanted.name, version }];
  });
  return { ...deployment, files, packages };
}
