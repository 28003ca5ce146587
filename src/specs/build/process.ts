// The files, the unit and the probe of one process: a service's only one, or one of its instances.
import { type MarkedText, plainText } from "../../core/secret.ts";
import type { PlannedFile, PlannedHost, Probe } from "../../model/service.ts";
import type { ServiceCatalog } from "./catalog.ts";
import { directivesOf, withDirectives } from "./directives.ts";
import { hideValues } from "./env-file.ts";
import { builtInEnvironment, variablesOf } from "./environment.ts";
import { defaultMode, findSource } from "./files.ts";
import { probeOf } from "./probe.ts";
import type { Renderer, SpecReader } from "./reader.ts";
import type { Schedule } from "./schedule.ts";
import { builtInDropIn, builtInUnit } from "./unit-file.ts";

/** How a spec is read for one process. */
export interface ProcessReader {
  readonly reader: SpecReader;
  readonly instance?: string;
  secretsRenderer(): Renderer;
}

/** What all processes of a service on one host have in common. */
export interface Shape {
  readonly account: PlannedHost["account"];
  readonly isCli: boolean;
  readonly isPackaged: boolean;
  readonly schedule: Schedule | undefined;
  readonly program: string;
}

export interface PlannedProcess {
  readonly files: PlannedFile[];
  /** Unset for `cli: true`. */
  readonly unit?: string;
  readonly check?: MarkedText;
  readonly probe?: Probe;
}

type Role = "environment" | "secrets" | "unit";

const UNITS = "/etc/systemd/system";

function hasSecrets(reader: SpecReader): boolean {
  const secrets = reader.written(["secrets"]);
  return secrets instanceof Map ? secrets.size > 0 : Boolean(secrets);
}

function templateOf(
  reader: SpecReader,
  catalog: ServiceCatalog,
  role: Role,
): ServiceCatalog["templates"][string] | undefined {
  const own = reader.text(["templates", role]);
  if (own === undefined) return catalog.templates[role];
  const at = reader.locate(["templates", role]);
  return { path: findSource(catalog.root, own, at.file), at };
}

function render(reader: SpecReader, catalog: ServiceCatalog, role: Role, builtIn: () => MarkedText): MarkedText {
  const template = templateOf(reader, catalog, role);
  if (template === undefined) return builtIn();
  return reader.render((renderer) => renderer.renderFile(template.path, template)) ?? plainText("");
}

function environmentFiles(
  { reader, instance, secretsRenderer }: ProcessReader,
  catalog: ServiceCatalog,
  { account, isCli }: Shape,
): PlannedFile[] {
  const file = (role: Role, content: MarkedText, mode: string): PlannedFile => {
    const path = `/etc/${reader.spec.name}/${instance === undefined ? "" : `${instance}/`}${role}`;
    return { role, path, content, mode, owner: "root", group: account?.group ?? "root" };
  };
  const environment = render(reader, catalog, "environment", () => builtInEnvironment(reader));
  // A tool's settings are for all who run it. A service's mode is fixed, so that moving a value to the vault changes nothing.
  const files = [file("environment", environment, isCli ? defaultMode(environment) : "0640")];
  if (!hasSecrets(reader)) return files;
  const open = reader.through(secretsRenderer());
  const secrets = open.shared("secrets", () =>
    hideValues(render(open, catalog, "secrets", () => variablesOf(open, "secrets"))),
  );
  return [...files, file("secrets", secrets, "0640")];
}

function systemdFile(name: string, content: MarkedText): PlannedFile {
  return { role: "unit", path: `${UNITS}/${name}`, content, mode: defaultMode(content), owner: "root", group: "root" };
}

function unitFiles(
  reader: SpecReader,
  catalog: ServiceCatalog,
  { account, program, isPackaged, schedule }: Shape,
  unit: string,
  environment: readonly PlannedFile[],
): PlannedFile[] {
  const facts = { account, program, environmentFiles: environment.map(({ path }) => path) };
  if (isPackaged) return [systemdFile(`${unit}.d/specwave.conf`, builtInDropIn(reader, facts))];
  const base = render(reader, catalog, "unit", () => builtInUnit(reader, facts));
  const directives = [...(schedule?.directives ?? []), ...directivesOf(reader, ["Unit", "Service", "Install"])];
  const service = systemdFile(unit, withDirectives(base, directives));
  if (!schedule) return [service];
  return [
    service,
    systemdFile(`${reader.spec.name}.timer`, withDirectives(schedule.timer, directivesOf(reader, ["Timer"]))),
  ];
}

export function processOf(source: ProcessReader, catalog: ServiceCatalog, shape: Shape): PlannedProcess {
  const { reader, instance } = source;
  const own = environmentFiles(source, catalog, shape);
  const unit = shape.isCli ? undefined : `${reader.spec.name}${instance === undefined ? "" : `@${instance}`}.service`;
  const units = unit
    ? reader.shared(`unit ${JSON.stringify(shape)}`, () => unitFiles(reader, catalog, shape, unit, own))
    : [];
  const files = [...own, ...units];
  const check = reader.command(["deploy", "check"]);
  const probe = reader.shared("probe", () => probeOf(reader));
  return {
    files: instance === undefined ? files : files.map((file) => ({ ...file, instance })),
    ...(unit && { unit }),
    ...(check && { check }),
    ...(probe && { probe }),
  };
}
