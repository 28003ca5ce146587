// Builds a unit of a stack that holds given and unknown values.
import { formatProblem, Gatherer, type Problem, SpecwaveError, throwIfAny } from "../../core/errors.ts";
import { hiddenPattern, rememberHidden } from "../../core/redact.ts";
import type { Path } from "../../core/secret.ts";
import { normalizeIdentity } from "../../graph/identity.ts";
import type { DraftUnit, PlannedUnit } from "../../model/plan.ts";
import { describeKey, keyOf, type UnitKey } from "../../model/unit.ts";
import { buildUnits, type OpenStack } from "../build.ts";
import { DRAFT, type Filled, fill, type Placeholders, TWIN } from "./fill.ts";
import { leavesOf } from "./values.ts";

export interface BuiltUnit extends Pick<DraftUnit, "unit" | "twin"> {
  readonly hidden: readonly string[];
  /** They are unset where the unit does not build. */
  readonly ports?: Readonly<Record<string, number>>;
  readonly groups?: Readonly<Record<string, readonly string[]>>;
}

/** The errors of a schema about what an unknown value would have given. */
const ABSENCE = /\bis missing$|has no group$/;

/** One input may be in a field that takes no placeholder for one unit, and in a plain one for another. */
function mayConcern(key: UnitKey, [block, name]: Path): boolean {
  if (block === "releases") return key === `release:${normalizeIdentity(String(name))}`;
  if (block === "tasks") return key === `task:${name}`;
  return key.startsWith("release:") !== (block === "services");
}

export class PartlyKnownStack {
  private readonly opened = new Map<Placeholders, { filled: Filled; open: Promise<OpenStack> }>();

  constructor(
    private readonly written: unknown,
    private readonly openFilled: (stack: unknown) => Promise<OpenStack>,
  ) {}

  /** Each way to fill the stack is opened once, for all of its units. */
  with(placeholders: Placeholders): { filled: Filled; open: Promise<OpenStack> } {
    const known = this.opened.get(placeholders);
    if (known) return known;
    const filled = fill(this.written, placeholders);
    for (const { text } of filled.hidden) rememberHidden(text);
    const entry = { filled, open: this.openFilled(filled.stack) };
    this.opened.set(placeholders, entry);
    return entry;
  }

  private async buildWith(placeholders: Placeholders, key: UnitKey): Promise<BuiltUnit & { unit: PlannedUnit }> {
    const { filled, open: opening } = this.with(placeholders);
    const open = await opening;
    const declared = open.units.filter((unit) => keyOf(unit) === key);
    const [unit] = await buildUnits(open, declared);
    if (!unit)
      throw new SpecwaveError({ at: open.stack.at, message: `the group of ${describeKey(key)} matches no host` });
    const ports = unit.kind === "service" ? open.services?.portsOf(unit.id) : undefined;
    const texts =
      filled.hidden.length > 0
        ? leavesOf([unit, ports])
            .flatMap(({ leaf, path }) => [leaf, ...path.filter((step) => typeof step === "string")])
            .join("\n")
        : "";
    const hidden = filled.hidden.map(({ text }) => text).filter((text) => hiddenPattern([text]).test(texts));
    return { unit, hidden, ports, groups: open.services?.groups };
  }

  /** Checks the fields that are known against their schemas, where the unit cannot be built without the others. */
  private async check(key: UnitKey): Promise<void> {
    const gatherer = new Gatherer();
    const open = await gatherer.attemptAsync(() => this.with(DRAFT).open);
    const specs = open?.services?.catalog.specs.filter(({ name }) => key === `service:${name}`);
    gatherer.add(specs?.flatMap(({ problems }) => problems) ?? []);
    throwIfAny(gatherer.toError().problems.filter(({ message }) => !ABSENCE.test(message)));
  }

  /** `unknown` names the values that this unit reads and that are not known. With none, the result is the unit itself. */
  async build(key: UnitKey, unknown: readonly string[]): Promise<BuiltUnit> {
    if (unknown.length === 0) return this.buildWith(DRAFT, key);
    const { filled } = this.with(DRAFT);
    const opaque = { hidden: filled.hidden.map(({ text }) => text) };
    if (filled.unfit.some(({ name, path }) => unknown.includes(name) && mayConcern(key, path)))
      return this.check(key).then(() => opaque);

    const attempt = (placeholders: Placeholders): Promise<BuiltUnit | SpecwaveError> =>
      this.buildWith(placeholders, key).catch((error: unknown) => {
        if (error instanceof SpecwaveError) return error;
        throw error;
      });
    const [draft, twin] = [await attempt(DRAFT), await attempt(TWIN)];
    if (!(draft instanceof SpecwaveError))
      return { ...draft, twin: twin instanceof SpecwaveError ? undefined : twin.unit };
    // A problem that stays the same with other placeholders, and with none, owes nothing to the unknown values.
    const others = [twin, await attempt(NONE)];
    const isInAll = (problem: Problem): boolean =>
      others.every(
        (other) => other instanceof SpecwaveError && other.problems.map(formatProblem).includes(formatProblem(problem)),
      );
    throwIfAny(draft.problems.filter(isInAll));
    return opaque;
  }
}

const NONE: Placeholders = [];
