import type { DataMap } from "../../core/data.ts";
import { homeOf, isPackage, type PlannedHost, type PlannedPackage } from "../../model/service.ts";
import { artifactOf } from "./artifact.ts";
import type { ServiceCatalog } from "./catalog.ts";
import { directoriesOf } from "./directories.ts";
import { hostCommandOf } from "./drain.ts";
import { instancesOf } from "./instances.ts";
import { ACCOUNT_NAME, PACKAGE_NAME, PACKAGE_VERSION } from "./names.ts";
import { processOf, type Shape } from "./process.ts";
import type { Renderer, SpecReader } from "./reader.ts";
import { scheduleOf } from "./schedule.ts";

/** What a service puts on one of its own hosts, but for its `files`. */
export type Installation = Omit<{ -readonly [Key in keyof PlannedHost]: PlannedHost[Key] }, "name" | "connection">;

/** How a spec is read on one host. */
export interface HostReader {
  readonly reader: SpecReader;
  /** `instance` holds the variables that an instance adds. */
  instanceRenderer(instance: DataMap): Renderer;
  secretsRenderer(instance?: DataMap): Renderer;
}

type Account = NonNullable<PlannedHost["account"]>;

function accountOf(reader: SpecReader): Account {
  const { name } = reader.spec;
  const owner = ["security", "owner"];
  if (reader.written(owner) === undefined && (name === "root" || !ACCOUNT_NAME.pattern.test(name))) {
    reader.refuse(owner, `must be set, as the service cannot run as a user named "${name}"`, ACCOUNT_NAME.hint);
  }
  const user = reader.name(owner, ACCOUNT_NAME) ?? name;
  return { user, group: reader.name(["security", "group"], ACCOUNT_NAME) ?? user };
}

function packagesOf(reader: SpecReader): PlannedPackage[] {
  const packages = new Map<string, PlannedPackage>();
  for (const { text, path } of reader.list(["required_packages"])) {
    const [name = "", version] = text.split(/=(.*)/s);
    reader.checkName(path, name, PACKAGE_NAME);
    packages.set(
      name,
      version === undefined ? { name } : { name, version: reader.checkName(path, version, PACKAGE_VERSION) },
    );
  }
  const version = reader.name(["version"], PACKAGE_VERSION);
  const name =
    reader.name(["package"], PACKAGE_NAME) ?? (version && reader.checkName(["name"], reader.spec.name, PACKAGE_NAME));
  if (name && (version || !packages.has(name))) packages.set(name, version ? { name, version } : { name });
  return [...packages.values()];
}

/** A field is never ignored, so one that this kind of service has no use for is refused. */
function refuseUnused(reader: SpecReader, kind: string, ...fields: readonly string[]): void {
  for (const path of fields.map((field) => field.split("."))) {
    if (reader.written(path) !== undefined)
      reader.refuse(path, `has no use ${kind}`, "remove it, or set it to null if a fragment has it");
  }
}

function shapeOf(reader: SpecReader): Omit<Shape, "program"> {
  const isCli = reader.flag(["cli"]) ?? false;
  const isPackaged =
    typeof reader.written(["unit"]) === "string" &&
    reader.parsed(["unit"], "packaged, or a map of sections", (text) => text === "packaged" || undefined) === true;
  const schedule = scheduleOf(reader);
  if (isCli) refuseUnused(reader, "with `cli: true`", "unit", "templates.unit", "schedule", "instances");
  if (isPackaged) refuseUnused(reader, "with `unit: packaged`", "templates.unit", "schedule");
  if (schedule) refuseUnused(reader, "in a scheduled job", "instances");
  else refuseUnused(reader, "without `schedule`", "unit.Timer");
  const hasAccount = !(isCli || isPackaged) || reader.written(["security"]) !== undefined;
  return { isCli, isPackaged, schedule, account: hasAccount ? accountOf(reader) : undefined };
}

function processesOf(host: HostReader, catalog: ServiceCatalog, shape: Shape): Omit<Installation, "packages"> {
  const { reader } = host;
  const instances = instancesOf(reader)?.map(([name, variables]) => {
    const own = reader.through(host.instanceRenderer(variables), name);
    const secretsRenderer = (): Renderer => host.secretsRenderer(variables);
    return { name, ...processOf({ reader: own, instance: name, secretsRenderer }, catalog, shape) };
  });
  if (instances) {
    return {
      files: instances.flatMap(({ files }) => files),
      instances: instances.flatMap(({ files, unit, ...instance }) => (unit ? { ...instance, unit } : [])),
    };
  }
  const only = processOf(host, catalog, shape);
  if (!shape.schedule || !only.unit) return only;
  if (only.probe) refuseUnused(reader, "in a scheduled job", "deploy.probe");
  return { ...only, unit: `${reader.spec.name}.timer`, job: { unit: only.unit, calendar: shape.schedule.calendar } };
}

export function installationOf(host: HostReader, catalog: ServiceCatalog): Installation {
  const { reader } = host;
  const { name } = reader.spec;
  const shape = reader.shared("shape", () => shapeOf(reader));
  const { account } = shape;
  const shipped = reader.shared("artifact", () => artifactOf(reader, catalog));
  const program = shipped && !isPackage(shipped.artifact) ? `${homeOf(name)}/current/${name}` : `/usr/bin/${name}`;
  const processes = processesOf(host, catalog, { ...shape, program });
  const packages = reader.shared("packages", () => packagesOf(reader));
  const directories = directoriesOf(reader, account);
  const stopped = reader.oneOf(["state"], ["running", "stopped"]) === "stopped";
  if (stopped && shape.isCli) refuseUnused(reader, "with `cli: true`", "state");
  const beforeRestart = reader.command(["deploy", "before_restart"]);
  const [drain, undrain] = [hostCommandOf(reader, catalog, "drain"), hostCommandOf(reader, catalog, "undrain")];
  // A restart may undo a command on the host itself, but not one that tells another machine.
  if (drain?.host !== undefined && reader.written(["deploy", "undrain"]) === undefined)
    reader.refuse(
      ["deploy", "drain"],
      "has no `undrain`, so every host would stay drained",
      'add one; where hosts come back by themselves, write undrain: "true"',
    );
  // What a spec does not use is left out, so that its digest stays the same from release to release.
  return {
    packages,
    ...processes,
    ...(account && { account }),
    ...(shipped && { artifact: shipped.artifact, sources: { [shipped.artifact.sha256]: shipped.source } }),
    ...(directories.length > 0 && { directories }),
    ...(stopped && { stopped }),
    ...(beforeRestart && { beforeRestart }),
    ...(drain && { drain }),
    ...(undrain && { undrain }),
  };
}
