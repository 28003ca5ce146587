// A role or a playbook is not run, so what it would do cannot be compared. What it is made from is.
import { resolve } from "node:path";
import { thaw } from "../../ansible/frozen.ts";
import { plainText } from "../../core/secret.ts";
import type { PlannedUnit } from "../../model/plan.ts";
import { variableDigests } from "../../model/play.ts";
import { isMember } from "../../model/service.ts";
import type { ServiceCatalog } from "../../specs/build/catalog.ts";
import { PlayReads } from "../../specs/build/play-reads.ts";
import type { Difference } from "./compare.ts";

/** A digest for each file or variable, by its name. */
type Digests = ReadonlyMap<string, string>;

/** Only names are shown, since nothing says which of a role's values are secret. */
function compareDigests(part: string, before: Digests, after: Digests, host?: string): Difference[] {
  const changed = [...new Set([...after.keys(), ...before.keys()])].filter(
    (name) => before.get(name) !== after.get(name),
  );
  return changed.map((name) => {
    const lines = [plainText(`${name}\n`)];
    return { part, host, removed: before.has(name) ? lines : [], added: after.has(name) ? lines : [] };
  });
}

export interface UnitOnSide {
  /** Unset for a playbook in a stack with no `services`. */
  readonly catalog?: ServiceCatalog;
  readonly unit: PlannedUnit;
}

const rolesOf = ({ unit }: UnitOnSide): readonly string[] => (unit.kind === "service" && unit.roles?.names) || [];

function hostsOf({ unit }: UnitOnSide): string[] {
  if (unit.kind === "service") return unit.hosts.filter(isMember).map(({ name }) => name);
  return unit.kind === "task" && unit.playbook ? Object.keys(variableDigests(unit.playbook.inputs)) : [];
}

function readsOf(
  { catalog, unit }: UnitOnSide,
  roles: readonly string[],
  hosts: readonly string[],
): PlayReads | undefined {
  if (!catalog) return undefined;
  if (unit.kind !== "task")
    return new PlayReads(catalog, { roles, hosts, spec: catalog.specs.find(({ name }) => name === unit.id) });
  return (
    unit.playbook &&
    new PlayReads(catalog, {
      hosts,
      playbook: resolve(catalog.root, unit.playbook.file),
      vars: thaw(unit.playbook.setting.extraVars),
    })
  );
}

/** The edits to a playbook, or to the roles that a service has on both sides, and to the variables that they name. */
export function compareRoles(base: UnitOnSide, tree: UnitOnSide): Difference[] {
  const roles = rolesOf(tree).filter((role) => rolesOf(base).includes(role));
  const [oldPlaybook, playbook] = [base, tree].map(({ unit }) => (unit.kind === "task" ? unit.playbook : undefined));
  if (roles.length === 0 && !(oldPlaybook && playbook)) return [];
  const old = new Set(hostsOf(base));
  const hosts = hostsOf(tree).filter((name) => old.has(name));
  const [before, after] = [readsOf(base, roles, hosts), readsOf(tree, roles, hosts)];
  const what = playbook ? "its playbook" : "its roles";
  const filesOf = (reads: PlayReads | undefined, own = playbook): Digests =>
    reads?.files ?? new Map(Object.entries(own?.inputs.files ?? {}));
  // Both sides are asked for the same names, so a variable that only an edited file names does not pass for a new one.
  const variables = (host: string): Difference[] =>
    before && after
      ? compareDigests(`variables of ${what}`, before.variablesOf(host, after.words), after.variablesOf(host), host)
      : [];
  return [
    ...compareDigests(`files of ${what}`, filesOf(before, oldPlaybook), filesOf(after)),
    ...hosts.flatMap(variables),
  ];
}
