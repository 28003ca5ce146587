import { plainText, secretText } from "../../core/secret.ts";
import { hasAccountIn, reportAccounts } from "../../hosts/accounts.ts";
import { batched } from "../../hosts/batch.ts";
import { directoriesIn, reportDirectories } from "../../hosts/directories.ts";
import { type DropIn, dropInsIn, reportDropIns } from "../../hosts/drop-ins.ts";
import { type FileContent, filesIn, type Permissions, reportFiles } from "../../hosts/files.ts";
import type { Host } from "../../hosts/host.ts";
import {
  hasVersion,
  newestVersions,
  onlyPackages,
  type Packages,
  packagesIn,
  reportPackages,
} from "../../hosts/packages.ts";
import { linkOf } from "../../hosts/releases.ts";
import { parseReport, report, type Script, sh } from "../../hosts/script.ts";
import { reportUnits, type UnitState, unitsIn } from "../../hosts/systemd.ts";
import type { PlannedPackage } from "../../model/service.ts";
import { artifactIn, type FoundArtifact, reportArtifact } from "./artifact.ts";
import { allUnitsOf, bytesOf, type Deployment, type HostFile } from "./deployment.ts";
import { markLike } from "./found-text.ts";
import {
  type Claimant,
  claimantsIn,
  claimed,
  claimsOf,
  type HostRecord,
  parseRecord,
  recordPath,
  recordsIn,
  reportRecords,
  tryHomeOf,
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
  readonly directories: ReadonlyMap<string, Permissions>;
  readonly artifact: FoundArtifact | undefined;
  /** By their names. */
  readonly units: ReadonlyMap<string, UnitState>;
  /** The units' drop-ins that belong to no package and to no service. */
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
  const units = [...new Set(deployments.flatMap(allUnitsOf))];
  const script = sh`${lock}
    ${reportRecords(
      questions.map(({ service }) => service),
      deployments.flatMap((deployment) => claimed("file", claimsOf(deployment))),
    )}
    ${reportAccounts(deployments.flatMap(({ account }) => account ?? []))}
    ${reportPackages([...new Set(deployments.flatMap(packageNames))])}
    ${reportFiles(expected)}
    ${reportUnits(units)}
    ${questions.flatMap(({ service, deployment }) => allUnitsOf(deployment).map((unit) => reportDropIns(unit, recordPath(service))))}
    ${reportDirectories(deployments.flatMap(({ directories = [] }) => directories.map(({ path }) => path)))}
    ${questions.map(({ service, deployment }) => reportArtifact(service, deployment.artifact))}
    ${report("time", sh`date +%s.%6N`)}`;
  const answers = parseReport(await host.run("look at its services", script));

  const records = recordsIn(answers);
  const claimants = claimantsIn(records);
  const [packages, states, files] = [packagesIn(answers), unitsIn(answers), filesIn(answers, expected)];
  const directories = directoriesIn(answers);
  return questions.map(({ service, deployment }) => {
    const { account, artifact } = deployment;
    const ownUnits = allUnitsOf(deployment).flatMap((unit) => {
      const state = states[units.indexOf(unit)];
      return state ? [[unit, state] as const] : [];
    });
    const own = files.splice(0, deployment.files.length).filter((file) => file !== undefined);
    return {
      record: records.get(service),
      hasAccount: account !== undefined && hasAccountIn(answers, account),
      packages: onlyPackages(packages, packageNames(deployment)),
      files: new Map(own.map((file) => [file.path, { ...file, ...sharingOf(service, claimants.get(file.path)) }])),
      directories,
      artifact: artifact && artifactIn(answers, service, artifact),
      units: new Map(ownUnits),
      dropIns: ownUnits.flatMap(([unit]) => dropInsIn(answers, unit)).filter(({ path }) => !claimants.has(path)),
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
  if (!answer || answer.units.size < allUnitsOf(deployment).length) throw host.error("systemd does not answer there");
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
export const hasAnything = (found: Observation): boolean =>
  [...found.files.values()].some(({ isShared }) => !isShared) ||
  isRunning(found) ||
  found.artifact?.home?.link !== undefined;

/** A unit that has done its work and ended counts as running. */
export const isRunning = ({ units }: Observation): boolean => [...units.values()].some((unit) => unit.isRunning);

export const stateOfUnit = ({ units }: Observation, unit: string | undefined): UnitState | undefined =>
  unit === undefined ? undefined : units.get(unit);

export const hasContent = (file: HostFile, found: FoundFile | undefined): boolean =>
  found?.bytes.equals(bytesOf(file)) ?? false;

export const hasPermissions = (file: Permissions, found: Permissions | undefined): boolean =>
  file.mode === found?.mode && file.owner === found.owner && file.group === found.group;

/** A file that was found on a host, with its secrets marked by way of the file that should be there. */
export function fileAsFound(file: HostFile, { bytes, blob, mode, owner, group }: FileContent): HostFile {
  const text = bytes.toString();
  if (blob) return { ...file, mode, owner, group, blob, content: plainText(text) };
  if (file.encoding) return { ...file, mode, owner, group, content: secretText(bytes.toString(file.encoding)) };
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
  const directories = deployment.directories?.flatMap(({ path }) => {
    const real = found.directories.get(path);
    return real ? { path, ...real } : [];
  });
  if (!found.artifact?.fault) return { ...deployment, files, packages, directories };
  const [home, target] = [tryHomeOf(deployment), found.artifact.home?.link];
  const link = home && target ? { path: linkOf(home), target } : undefined;
  return { ...deployment, files, packages, directories, artifact: undefined, link };
}

/** The drop-ins that are no drift, for the host's record. Those of units that were not looked at stay as they are. */
export function acceptedDropIns(found: Observation, handMade = handMadeDropIns(found)): string[] {
  const wasSeen = (path: string): boolean => [...found.units.keys()].some((unit) => path.includes(`/${unit}.d/`));
  const accepted = found.dropIns.map(({ path }) => path).filter((path) => !handMade.some((each) => each.path === path));
  return [...accepted, ...(found.record?.dropIns ?? []).filter((path) => !wasSeen(path))];
}
