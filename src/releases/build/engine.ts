import type { Origin, Problem } from "../../core/errors.ts";
import type { Path } from "../../core/secret.ts";
import type { PlannedRelease } from "../../model/release.ts";

type Release = Omit<PlannedRelease, "needs">;

/** From here on a chart prints a float as `1e+06`, and that engine can pass no integer. */
const PRINTS_AS_FLOAT = 1e6;

function unhonouredFields(release: Release, isWritten: (field: string) => boolean): string[] {
  const { namespace, chart } = release;
  const repository = chart.source === "local" ? undefined : chart.repository;
  const hasMetadata = Object.keys({ ...namespace.labels, ...namespace.annotations }).length > 0;
  const asked = {
    annotations: Object.keys(release.annotations).length > 0,
    autoRollback: release.autoRollback,
    forceAdoption: release.forceAdoption,
    adopt: release.adopt,
    removeManualChanges: release.removeManualChanges && isWritten("removeManualChanges"),
    ignoreDrift: release.ignoreDrift !== undefined,
    recreate: release.recreate,
    wait: release.wait === false,
    waitForJobs: release.waitForJobs === false,
    patches: release.patches !== undefined,
    postRenderer: release.postRenderer !== undefined,
    deletePropagation: release.deletePropagation !== "Foreground",
    historyLimit: isWritten("historyLimit"),
    driverURL: isWritten("driverURL"),
    "namespace.delete": namespace.delete,
    "namespace.labels": hasMetadata && (!namespace.create || release.namespaceName === undefined),
    "its repository's insecureSkipTLSVerify": repository?.insecureSkipTLSVerify,
    "its repository's passCredentials": repository?.passCredentials,
    "its repository's requestTimeout": repository?.requestTimeoutSeconds !== undefined,
    "its repository's provenanceStrategy": ["if-possible", "later"].includes(repository?.provenanceStrategy ?? ""),
  };
  return Object.entries(asked).flatMap(([field, isAsked]) => (isAsked ? field : []));
}

function largeIntegers({ integers, values }: Release): Path[] {
  const valueAt = (path: Path): unknown =>
    path.reduce<unknown>((node, step) => (node as Record<string, unknown> | undefined)?.[step], values.json);
  return integers.filter((path) => Math.abs(Number(valueAt(path))) >= PRINTS_AS_FLOAT);
}

/** What a release asks for that its engine cannot do. `isWritten` tells a field that was given from its default. */
export function checkEngine(
  release: Release,
  isWritten: (field: string) => boolean,
  locate: (path: Path) => Origin,
): Problem[] {
  if (release.engine !== "kubernetes") return [];
  const cannot = `release ${release.id}: engine "kubernetes" cannot`;
  return [
    ...unhonouredFields(release, isWritten).map((field) => ({
      at: locate(field.startsWith("its ") ? ["chart"] : field.split(".")),
      message: `${cannot} honour ${field}`,
      hint: 'drop it, or use engine "helm"',
    })),
    ...largeIntegers(release).map((path) => ({
      at: locate(["sets", path.join(".")]),
      message: `${cannot} pass ${path.join(".")} as an integer, and the chart would print it with an exponent`,
      hint: "write it as a string",
    })),
  ];
}
