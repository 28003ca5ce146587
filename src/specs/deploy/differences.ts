import { hasVersion } from "../../hosts/packages.ts";
import { linkOf } from "../../hosts/releases.ts";
import { isUp, type UnitState } from "../../hosts/systemd.ts";
import type { PlannedDirectory, PlannedPackage } from "../../model/service.ts";
import { type Deployment, type HostFile, unitsOf } from "./deployment.ts";
import { type FoundFile, hasContent, hasPermissions, type Observation } from "./inspect.ts";
import { claimed, claimsOf, tryHomeOf } from "./record.ts";

/** The packages to hold that the host could hold, and does not. */
export function missingHolds(deployment: Deployment, { packages: { held } }: Observation): string[] {
  return claimed("hold", claimsOf(deployment)).filter((name) => held && !held.has(name));
}

/** One way in which a host is not as a deployment says. */
export interface Difference {
  /** The name of the snapshot's entry that shows it. It is unset for what can come and go by itself. */
  readonly entry: string | undefined;
  /** The line of the `deploy` entry that it is about, such as `package curl`, and the word to put on that line. */
  readonly remark?: readonly [subject: string, word: string];
  readonly text: string;
}

const setting = (subject: string, word: string, text: string): Difference => ({
  entry: "deploy",
  remark: [subject, word],
  text,
});

/** `packages` has the exact versions to expect. */
export function differences(
  deployment: Deployment,
  packages: readonly PlannedPackage[],
  found: Observation,
): Difference[] {
  const { account, files, directories = [], stopped } = deployment;
  const fault = deployment.artifact && found.artifact?.fault;
  const hasLostAccount = account !== undefined && !found.hasAccount;
  return [
    ...(hasLostAccount ? [setting("user", "missing", `the user ${account.user} is missing`)] : []),
    ...packageDifferences(packages, found),
    ...missingHolds(deployment, found)
      .filter((name) => found.packages.versions[name] !== undefined)
      .map((name) => setting(`package ${name}`, "not held", `the package ${name} is not held`)),
    ...files.flatMap((file) => {
      const fault = fileFault(file, found.files.get(file.path));
      return fault ? { entry: file.path, text: `${file.path} ${fault}` } : [];
    }),
    ...(fault ? [setting("artifact", ...fault)] : []),
    ...directories.flatMap((directory) => directoryDifference(directory, found) ?? []),
    ...unitsOf(deployment).flatMap((unit) => {
      const state = found.units.get(unit);
      return state ? (stopped ? stoppedDifferences : unitDifferences)(unit, state) : [];
    }),
  ];
}

function fileFault(file: HostFile, real: FoundFile | undefined): string | undefined {
  if (!real) return "is missing";
  if (!hasContent(file, real)) return "differs";
  return hasPermissions(file, real) ? undefined : "has another owner or mode";
}

function directoryDifference(directory: PlannedDirectory, found: Observation): Difference | undefined {
  const { path } = directory;
  const real = found.directories.get(path);
  if (!real) return setting(`directory ${path}`, "missing", `${path} is missing`);
  if (hasPermissions(directory, real)) return undefined;
  return setting(
    `directory ${path}`,
    `is ${real.owner}:${real.group} ${real.mode}`,
    `${path} has another owner or mode`,
  );
}

function stoppedDifferences(unit: string, state: UnitState): Difference[] {
  return [
    ...(isUp(state) ? [setting(`unit ${unit}`, "running", `${unit} is running`)] : []),
    ...(state.startsAtBoot ? [setting(`unit ${unit}`, "enabled", `${unit} is enabled`)] : []),
  ];
}

function unitDifferences(unit: string, { isDown, isEnabled, isMasked, activity, crashes }: UnitState): Difference[] {
  const stopped = setting(`unit ${unit}`, activity === "failed" ? "failed" : "stopped", `${unit} is ${activity}`);
  // A crash loop may end in `failed` at any moment, even between a diff and its apply.
  const down = activity === "failed" && crashes > 0 ? { entry: undefined, text: stopped.text } : stopped;
  const off = isMasked
    ? setting(`unit ${unit}`, "masked", `${unit} is masked`)
    : setting(`unit ${unit}`, "disabled", `${unit} is not enabled`);
  return [...(isDown ? [down] : []), ...(isEnabled ? [] : [off])];
}

function packageDifferences(packages: readonly PlannedPackage[], found: Observation): Difference[] {
  return packages
    .filter((wanted) => !hasVersion(found.packages, wanted))
    .map(({ name }) => {
      const version = found.packages.versions[name];
      const text = `the package ${name} is ${version ?? "missing"}`;
      return setting(`package ${name}`, version ? `${version} is installed` : "missing", text);
    });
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
  const runs = unitsOf(deployment).some((unit) => found.units.get(unit)?.isRunning);
  const isForeignService = !isOurs && (foreign.some(({ role }) => role !== "file") || runs);
  const [home, fault] = [tryHomeOf(deployment), found.artifact?.fault];
  const hasForeignLink = home && found.artifact?.home?.link !== undefined && !ourFiles.has(linkOf(home));
  const artifact =
    fault && (isForeignService || hasForeignLink) ? ["it runs from something else than the artifact"] : [];
  if (!isForeignService) return [...artifact, ...replaced.map(({ path }) => `${path} differs`)];
  const missing = deployment.files.filter(({ path }) => !found.files.has(path));
  return [
    ...artifact,
    ...(deployment.stopped && runs ? ["it is running"] : []),
    ...packageDifferences(deployment.packages, found).map(({ text }) => text),
    ...replaced.map(({ path }) => `${path} differs`),
    ...missing.map(({ path }) => `${path} is missing`),
  ];
}
