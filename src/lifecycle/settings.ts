// Names the settings that changed, where no line of a snapshot shows them.
import { canonicalJson } from "../core/data.ts";
import type { HandlerContext } from "../model/handler.ts";
import type { PlannedUnit } from "../model/plan.ts";

/** These are in a snapshot or the graph already, or are part of another field. */
const SHOWN_ELSEWHERE = [
  "kind",
  "id",
  "needs",
  "protect",
  "adopt",
  "hosts",
  "group",
  "stores",
  "valueFiles",
  "integers",
  "program",
];

/** The fields of a planned unit that a stack spells differently. */
const NAMES: Readonly<Record<string, string>> = {
  timeoutSeconds: "timeout",
  serial: "deploy.serial",
  stableSeconds: "deploy.probe.stable",
  pauseSeconds: "deploy.pause",
  delegates: "the hosts that drain it",
  renamedFrom: "renamed_from",
  roles: "deploy.roles",
};

export type SettingDigests = Readonly<Record<string, string>>;

export function digestSettings(unit: PlannedUnit, { fingerprint }: HandlerContext): SettingDigests {
  const fields = Object.entries(unit).filter(
    ([field, value]) => value !== undefined && !SHOWN_ELSEWHERE.includes(field),
  );
  const nameOf = (field: string): string =>
    unit.kind === "service" && field === "autoRollback" ? "deploy.auto_rollback" : (NAMES[field] ?? field);
  return Object.fromEntries(
    fields.map(([field, value]) => [nameOf(field), fingerprint(canonicalJson(value)).slice(0, 6)]),
  );
}

export function changedSettings(before: SettingDigests | undefined, after: SettingDigests = {}): string[] {
  return before ? Object.keys({ ...before, ...after }).filter((name) => before[name] !== after[name]) : [];
}
