import { plainText } from "../../core/secret.ts";
import { hasVersion, newestVersions, type Packages, packagesIn, reportPackages } from "../../hosts/packages.ts";
import { parseReport, report, type Script, sh } from "../../hosts/script.ts";
import { reportUnit, type UnitState, unitIn } from "../../hosts/systemd.ts";
import type { PlannedPackage } from "../../model/service.ts";
import { bytesOf, type Deployment, type HostFile } from "./deployment.ts";
import { type FoundFile, filesIn, reportFiles } from "./found-files.ts";
import { markLike } from "./found-text.ts";
import { type HostRecord, recordIn, reportRecord } from "./record.ts";
import type { ServiceHost } from "./service-host.ts";

/** What a host has of the things that a deployment names. */
export interface Observation {
  readonly record: HostRecord | undefined;
  readonly hasAccount: boolean;
  readonly packages: Packages;
  readonly files: ReadonlyMap<string, FoundFile>;
  readonly unit: UnitState | undefined;
  /** The host's clock, in seconds. */
  readonly time: string;
}

/** Looks at a host in one round trip, and changes nothing. */
export async function inspect(host: ServiceHost, deployment: Deployment, lock?: Script): Promise<Observation> {
  const { account, packages, files, unit } = deployment;
  const script = sh`${lock}
    ${reportRecord(host.service)}
    ${account && sh`if ${hasAccount(account)}; then echo '@account y'; fi`}
    ${reportPackages(packages.map(({ name }) => name))}
    ${reportFiles(host.service, files)}
    ${unit && reportUnit(unit)}
    ${report("time", sh`date +%s.%6N`)}`;
  const answers = parseReport(await host.run("look at the service", script));
  const found = {
    record: recordIn(host, answers),
    hasAccount: answers.has("account"),
    packages: packagesIn(answers),
    files: filesIn(answers, files),
    unit: unitIn(answers),
    time: String(answers.get("time")).trim(),
  };
  if (unit && !found.unit) throw host.error("systemd does not answer there");
  if (packages.length > 0 && !found.packages.manager) throw host.error("packages need apt or dnf, and it has neither");
  return found;
}

function hasAccount({ user, group }: NonNullable<Deployment["account"]>): Script {
  return sh`getent -- passwd ${user} >/dev/null && getent -- group ${group} >/dev/null`;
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

/** The deployment as it really is on the host. What cannot be seen there, such as the probe, stays as it is. */
export function asFound(deployment: Deployment, found: Observation): Deployment {
  const files = deployment.files.flatMap((file): HostFile[] => {
    const real = found.files.get(file.path);
    if (!real) return [];
    const { bytes, mode, owner, group } = real;
    const text = bytes.toString();
    const content = Buffer.from(text).equals(bytes)
      ? { content: markLike(text, mode, file), base64: undefined }
      : { content: plainText(`(${bytes.length} bytes, not text)\n`), base64: bytes.toString("base64") };
    return [{ ...file, mode, owner, group, ...content }];
  });
  const packages = deployment.packages.flatMap((wanted) => {
    const version = found.packages.versions[wanted.name];
    if (hasVersion(found.packages, wanted)) return [wanted];
    return version === undefined ? [] : [{ name: wanted.name, version }];
  });
  return { ...deployment, files, packages };
}
