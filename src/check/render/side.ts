import { VaultPasswordError } from "../../ansible/vault/errors.ts";
import { type Problem, problemsOf } from "../../core/errors.ts";
import { redact } from "../../core/redact.ts";
import type { PlannedUnit } from "../../model/plan.ts";
import { keyOf, type Unit, type UnitKey } from "../../model/unit.ts";
import type { OpenStack } from "../../plan/build.ts";
import { StrayReadError } from "./in-baseline.ts";
import type { Parts } from "./parts.ts";

/** One stack as one revision, or one engine, has it. */
export interface Side {
  readonly open: OpenStack;
  /** Runs whatever reads this side's files. */
  within<T>(work: () => Promise<T>): Promise<T>;
  /** Makes text from this side read as if it came from the working tree. */
  readonly relocate?: (text: string) => string;
  /** Whether Ansible renders its services. */
  readonly byAnsible: boolean;
}

export interface Built {
  readonly unit: PlannedUnit;
  /** What `helm template` gives, when asked for. */
  readonly manifests?: Parts;
}

export interface Failed {
  readonly problems: readonly Problem[];
  /** The unit was built, and `helm template` failed. */
  readonly byHelm?: boolean;
}

/** What became of a unit on one side; `undefined` when the side has no such unit. */
export type Outcome = Built | Failed | undefined;

export type UnitBuilder = (key: UnitKey) => Promise<PlannedUnit>;

/** Any failure is one unit's own, but for those that would make every verdict meaningless. */
export function asFailure(error: unknown, relocate: (text: string) => string = (text) => text): Failed {
  if (error instanceof VaultPasswordError || error instanceof StrayReadError) throw error;
  const clean = (text: string): string => redact(relocate(text));
  const problems = problemsOf(error).map(({ at, message, notes, hint }) => ({
    at: at && { ...at, file: relocate(at.file) },
    message: clean(message),
    notes: notes?.map(clean),
    hint: hint && clean(hint),
  }));
  return { problems };
}

/** How to build these units of a side. Ansible is slow to start, so it renders all of them now. */
export async function builderOf(side: Side, units: readonly Unit[]): Promise<UnitBuilder> {
  const { open } = side;
  const { services } = open;
  const wanted = new Set(units.map(keyOf));
  const names = services?.declared.filter((unit) => wanted.has(keyOf(unit))).map(({ id }) => id) ?? [];
  if (!side.byAnsible || !services || names.length === 0) return open.build;
  const { renderWithAnsible } = await import("./ansible/render.ts");
  const build = await side.within(() => renderWithAnsible(services, names));
  return async (key) => {
    const unit = open.units.find((each) => keyOf(each) === key);
    return unit?.kind === "service" ? { ...build(unit.id), needs: unit.needs } : open.build(key);
  };
}
