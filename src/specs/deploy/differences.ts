import { hasVersion } from "../../hosts/packages.ts";
import type { PlannedPackage } from "../../model/service.ts";
import type { Deployment } from "./deployment.ts";
import { hasContent, hasPermissions, type Observation } from "./inspect.ts";
import { claimed, claimsOf } from "./record.ts";

/** The packages to hold that the host could hold, and does not. */
export function missingHolds(deployment: Deployment, { packages: { held } }: Observation): string[] {
  return claimed("hold", claimsOf(deployment)).filter((name) => held && !held.has(name));
}

/** In words, each way in which a host is not as a deployment says. `packages` has the exact versions to expect. */
export function differences(deployment: Deployment, packages: readonly PlannedPackage[], found: Observation): string[] {
  const { account, files, unit } = deployment;
  const fileFaults = files.map((file) => {
    const real = found.files.get(file.path);
    if (!real) return `${file.path} is missing`;
    if (!hasContent(file, real)) return `${file.path} differs`;
    return !hasPermissions(file, real) && `${file.path} has another owner or mode`;
  });
  return [
    account && !found.hasAccount && `the user ${account.user} is missing`,
    ...packageDifferences(packages, found),
    ...missingHolds(deployment, found).map((name) => `the package ${name} is not held`),
    ...fileFaults,
    found.unit && !found.unit.isRunning && `${unit} is ${found.unit.activity}`,
    found.unit && !found.unit.isEnabled && `${unit} is not enabled`,
  ].filter((difference) => typeof difference === "string");
}

function packageDifferences(packages: readonly PlannedPackage[], found: Observation): string[] {
  return packages
    .filter((wanted) => !hasVersion(found.packages, wanted))
    .map(({ name }) => `the package ${name} is ${found.packages.versions[name] ?? "missing"}`);
}

/**
 * What a rollout would replace that someone else put there: Ansible, a person, or another stack.
 * Permissions, holds and a missing user are not in it, as mending those disturbs no process.
 */
export function conflicts(deployment: Deployment, found: Observation, isOurs: boolean): string[] {
  const ourFiles = new Set(isOurs ? claimed("file", found.record?.claims ?? []) : []);
  const foreign = deployment.files.filter(
    ({ path }) => !ourFiles.has(path) && found.files.get(path)?.isShared === false,
  );
  const replaced = foreign.filter((file) => !hasContent(file, found.files.get(file.path)));
  const isForeignService = !isOurs && (foreign.some(({ role }) => role !== "file") || found.unit?.isRunning === true);
  if (!isForeignService) return replaced.map(({ path }) => `${path} differs`);
  const missing = deployment.files.filter(({ path }) => !found.files.has(path));
  return [
    ...packageDifferences(deployment.packages, found),
    ...replaced.map(({ path }) => `${path} differs`),
    ...missing.map(({ path }) => `${path} is missing`),
  ];
}
