// What a host's record says of each revision.
import type { PlannedPackage } from "../../model/service.ts";
import { type Deployment, digestOf, rememberSecretsIn } from "./deployment.ts";
import { asFound, type Observation, stateOfUnit } from "./inspect.ts";
import { type RevisionEntry, tryHomeOf } from "./record.ts";

/** What all hosts of one rollout record about it. */
export type RevisionStamp = Pick<
  RevisionEntry,
  "number" | "time" | "user" | "commit" | "dirty" | "rollout" | "rollbackTo" | "pauseSeconds"
>;

/** A deployment's packages at the versions that a revision had. */
export function packagesAt({ packages }: Deployment, { versions }: RevisionEntry): PlannedPackage[] {
  return packages.map(({ name, version }) => ({ name, version: version && (versions[name] ?? version) }));
}

/** `installed` has the version of each package on the host. */
export function entryFor(
  deployment: Deployment,
  stamp: RevisionStamp,
  outcome: RevisionEntry["outcome"],
  installed: RevisionEntry["versions"],
): RevisionEntry {
  const { packages, files, roles, artifact, drain } = deployment;
  const versioned = packages.filter(({ version }) => version).map(({ name }) => name);
  const blobs = files.flatMap(({ path, blob }) => (blob ? [[path, blob.sha256] as const] : []));
  return {
    ...stamp,
    outcome,
    digest: digestOf(deployment),
    versions: Object.fromEntries(Object.entries(installed).filter(([name]) => versioned.includes(name))),
    roles,
    artifact: artifact && {
      sha256: artifact.sha256,
      version: artifact.version,
      keep: artifact.keep,
      home: tryHomeOf(deployment),
    },
    blobs: blobs.length > 0 ? Object.fromEntries(blobs) : undefined,
    drains: drain && true,
  };
}

/** What a host had before the service was adopted, as a revision to go back to. */
export function originalOf(deployment: Deployment, found: Observation): Deployment {
  const runs = ({ unit }: { readonly unit?: string }): boolean => stateOfUnit(found, unit)?.isRunning === true;
  const original = {
    ...asFound(deployment, found),
    ...(!runs(deployment) && { unit: undefined, job: undefined }),
    instances: deployment.instances?.filter(runs).map(({ name, unit }) => ({ name, unit })),
    stopped: undefined,
    check: undefined,
    beforeRestart: undefined,
    probe: undefined,
    roles: [],
    roleInputs: undefined,
  };
  rememberSecretsIn(original);
  return original;
}
