import { type MarkedText, plainText } from "../../core/secret.ts";
import type { PlannedFile, PlannedHost, PlannedPackage } from "../../model/service.ts";
import type { ServiceCatalog } from "./catalog.ts";
import { hideValues } from "./env-file.ts";
import { builtInEnvironment, variablesOf } from "./environment.ts";
import { defaultMode } from "./files.ts";
import { ACCOUNT_NAME, PACKAGE_NAME, PACKAGE_VERSION } from "./names.ts";
import { probeOf } from "./probe.ts";
import type { Renderer, SpecReader } from "./reader.ts";
import { builtInUnit } from "./unit-file.ts";

/** What a service puts on one of its own hosts, but for its `files`. */
export type Installation = Omit<{ -readonly [Key in keyof PlannedHost]: PlannedHost[Key] }, "name" | "connection">;

/** How a spec is read on one host. */
export interface HostReader {
  readonly reader: SpecReader;
  secretsRenderer(): Renderer;
}

type Account = NonNullable<PlannedHost["account"]>;
type Role = "environment" | "secrets" | "unit";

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
  const name = version && reader.checkName(["name"], reader.spec.name, PACKAGE_NAME);
  if (name) packages.set(name, { name, version });
  return [...packages.values()];
}

function hasSecrets(reader: SpecReader): boolean {
  const secrets = reader.written(["secrets"]);
  return secrets instanceof Map ? secrets.size > 0 : Boolean(secrets);
}

function render(reader: SpecReader, catalog: ServiceCatalog, role: Role, builtIn: () => MarkedText): MarkedText {
  const template = catalog.templates[role];
  if (template === undefined) return builtIn();
  return reader.render((renderer) => renderer.renderFile(template.path, template)) ?? plainText("");
}

function environmentFiles(
  { reader, secretsRenderer }: HostReader,
  catalog: ServiceCatalog,
  group: string,
  isCli: boolean,
): PlannedFile[] {
  const file = (role: Role, content: MarkedText, mode: string): PlannedFile => {
    const path = `/etc/${reader.spec.name}/${role}`;
    return { role, path, content, mode, owner: "root", group };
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

function unitFile(
  reader: SpecReader,
  catalog: ServiceCatalog,
  { user, group }: Account,
  files: readonly PlannedFile[],
): PlannedFile {
  const environmentFiles = files.map(({ path }) => path);
  const content = render(reader, catalog, "unit", () => builtInUnit(reader, { user, group, environmentFiles }));
  const path = `/etc/systemd/system/${reader.spec.name}.service`;
  return { role: "unit", path, content, mode: defaultMode(content), owner: "root", group: "root" };
}

export function installationOf(host: HostReader, catalog: ServiceCatalog): Installation {
  const { reader } = host;
  const { isCli, account } = reader.shared("account", () => {
    const isCli = reader.flag(["cli"]) ?? false;
    return { isCli, account: !isCli || reader.written(["security"]) !== undefined ? accountOf(reader) : undefined };
  });
  const files = environmentFiles(host, catalog, account?.group ?? "root", isCli);
  const installation: Installation = { packages: reader.shared("packages", () => packagesOf(reader)), files };
  if (account) installation.account = account;
  if (account && !isCli) {
    files.push(
      reader.shared(`unit as ${account.user}:${account.group}`, () => unitFile(reader, catalog, account, files)),
    );
    installation.unit = `${reader.spec.name}.service`;
  }
  const beforeRestart = reader.marked(["deploy", "before_restart"]);
  if (beforeRestart?.text.trim()) installation.beforeRestart = beforeRestart;
  const probe = reader.shared("probe", () => probeOf(reader));
  if (probe) installation.probe = probe;
  return installation;
}
