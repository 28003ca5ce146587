import { randomBytes } from "node:crypto";
import { isPlainObject } from "../core/data.ts";
import { type Problem, SpecwaveError } from "../core/errors.ts";
import { sha256 } from "../core/hash.ts";
import { compareViews, type EntryChange } from "../core/line-diff.ts";
import type { PlannedUnit } from "../model/plan.ts";
import { describeKey, keyOf, type UnitKey } from "../model/unit.ts";
import { type HandlerContext, PartialFailure, type View } from "../provider/handler.ts";
import { type Deployed, describeFacts, nameOf, type UnitFacts, type Wanted } from "../pulumi/provider/record.ts";
import { type Address, createContext, type RunSettings } from "./context.ts";
import { handlerFor } from "./handlers.ts";
import { rememberSecretsIn } from "./secrets.ts";

/** A unit with all that was found out about it. It stays in memory: its secrets never reach the state. */
export interface Prepared extends Wanted {
  readonly unit: PlannedUnit;
  readonly place?: string;
  /** What is deployed already though the state does not know of it. */
  readonly found?: { readonly view: View; readonly ours: boolean };
}

/** How a unit differs from what is deployed. */
export interface Difference {
  readonly entries: readonly EntryChange[];
  /** Its labels, needs or protection, which only the state holds. */
  readonly graph?: EntryChange;
  /** Why an apply is due besides the entries. */
  readonly reasons: readonly string[];
  /** Parts of it that an apply removes. */
  readonly removals: readonly string[];
}

export const OTHER_SETTINGS = "its settings changed";

export const needsApply = ({ entries, reasons }: Difference): boolean => entries.length + reasons.length > 0;

function factsOf(unit: PlannedUnit): UnitFacts {
  const { kind, id, labels, needs } = unit;
  const engine = unit.kind === "release" ? unit.engine : undefined;
  return { kind, id, labels, needs, protect: unit.kind !== "task" && unit.protect, engine };
}

/** JSON whose text does not depend on the order of keys. */
function canonical(value: unknown): string {
  const sorted = (item: object): object =>
    Object.fromEntries(Object.entries(item).sort(([a], [b]) => (a < b ? -1 : 1)));
  return JSON.stringify(value, (_, item) => (isPlainObject(item) ? sorted(item) : item));
}

const idOf = (value: unknown): string => sha256(JSON.stringify(value));

/** Half of a surrogate pair would not survive the trip through Pulumi, and would differ on every run. */
const wellFormed = (view: View): View =>
  Object.fromEntries(Object.entries(view).map(([name, text]) => [name, Buffer.from(text).toString()]));

function refuseEngineChange(facts: UnitFacts, old: Wanted | undefined): void {
  if (!old || old.facts.engine === facts.engine) return;
  throw new SpecwaveError({
    message: `its engine cannot change from "${old.facts.engine}" to "${facts.engine}" in place`,
    hint: `set it back, or remove the release first: specwave down ${facts.id}`,
  });
}

/** A failure after which `deployed` must be recorded. */
export class UnfinishedApply extends SpecwaveError {
  constructor(
    problems: readonly Problem[],
    readonly deployed: Deployed,
  ) {
    super(problems);
  }
}

/** Takes the units of one run through their handlers. It knows nothing of Pulumi's protocol. */
export class Lifecycle {
  private readonly newKeys = new Map<UnitKey, string>();
  private readonly prepared = new Map<string, Promise<Prepared>>();
  private readonly debts = new Map<string, readonly string[] | Promise<readonly string[]>>();
  private readonly claims = new Map<string, UnitKey>();

  /** Units that a killed run was working on, for a preview that may not mark them in the state. */
  readonly killed = new Set<UnitKey>();

  constructor(readonly run: RunSettings) {}

  context(address: Address, key: string, options: Partial<HandlerContext["options"]> = {}): HandlerContext {
    return createContext({ ...this.run, options: { ...this.run.options, ...options } }, address, key);
  }

  /** Works out a unit's digest and view, once a run: the update that follows a preview renders nothing again. */
  prepare(address: Address, unit: PlannedUnit, old: Wanted | undefined): Promise<Prepared> {
    const id = idOf([unit, old?.key, old?.digest]);
    const prepared = this.prepared.get(id) ?? this.examine(address, unit, old);
    this.prepared.set(id, prepared);
    return prepared;
  }

  private async examine(address: Address, unit: PlannedUnit, old: Wanted | undefined): Promise<Prepared> {
    rememberSecretsIn(unit);
    const facts = factsOf(unit);
    refuseEngineChange(facts, old);
    const key = old?.key ?? this.newKeys.get(address.unit) ?? randomBytes(32).toString("base64");
    this.newKeys.set(address.unit, key);
    const handler = await handlerFor(facts);
    const context = this.context(address, key);
    const place = await handler.place?.(unit, context);
    this.claim(place ?? address.unit, address.unit);
    const digest = context.fingerprint(canonical(await handler.essence(unit, context)));
    if (old?.digest === digest) return { unit, facts, key, digest, place, view: old.view };
    const [view, found] = await Promise.all([
      handler.describe(unit, old?.view, context),
      old ? undefined : handler.discover(unit, context),
    ]);
    return { unit, facts, key, digest, place, view: wellFormed(view), found };
  }

  private claim(place: string, unit: UnitKey): void {
    const other = this.claims.get(place) ?? unit;
    if (other !== unit)
      throw new SpecwaveError({ message: `it is the same as ${describeKey(other)}`, hint: "keep one" });
    this.claims.set(place, unit);
  }

  /** The unit of this run that is the same real thing as one that has left the stack. */
  heirOf({ place, facts }: Deployed): UnitKey | undefined {
    // The same unit is its own heir when it moves from one component to another.
    return this.claims.get(place ?? keyOf(facts));
  }

  /** Asked once for each state of a unit, since the answer may take a trip to its hosts. */
  async owed(address: Address, unit: PlannedUnit, { state, key }: Deployed): Promise<readonly string[]> {
    const handler = await handlerFor(factsOf(unit));
    const id = idOf([unit, state]);
    const debts = this.debts.get(id) ?? handler.owed(unit, state, this.context(address, key));
    this.debts.set(id, debts);
    return debts;
  }

  /** Without `unit`, only what the state itself shows. */
  async compare(address: Address, deployed: Deployed, wanted: Wanted, unit?: PlannedUnit): Promise<Difference> {
    const handler = await handlerFor(deployed.facts);
    const entries = compareViews(deployed.view, wanted.view);
    const [before, after] = [describeFacts(deployed.facts), describeFacts(wanted.facts)];
    const unfinished = this.killed.has(address.unit) ? "the last run was killed" : deployed.unfinished;
    const owed = unit ? await this.owed(address, unit, deployed) : [];
    const reasons = [
      ...(unfinished ? [unfinished] : []),
      ...(deployed.applied ? ["it was changed by hand"] : []),
      ...owed,
    ];
    if (deployed.digest !== wanted.digest && entries.length + reasons.length === 0) {
      reasons.push(deployed.digest === "" ? "it was rolled back" : OTHER_SETTINGS);
    }
    const removals = (unit && handler.removals?.(unit, deployed.state)) ?? [];
    return { entries, reasons, removals, graph: before === after ? undefined : { name: "graph", before, after } };
  }

  /** Why a unit may not take over what is deployed, if it may not. */
  adoptionProblem(prepared: Prepared): Problem | undefined {
    const { unit, found, view } = prepared;
    if (!found || found.ours || this.run.options.adopt || (unit.kind !== "task" && unit.adopt)) return undefined;
    const names = compareViews(found.view, view).map(({ name }) => name);
    if (names.length === 0) return undefined;
    return {
      message: `${nameOf(prepared)} is deployed already, not by this stack, and differs in ${names.join(", ")}`,
      hint: "look at `specwave diff`; to take it over, pass --adopt (SPECWAVE_ADOPT=true) or set `adopt: true`",
    };
  }

  /** Throws `UnfinishedApply` once anything has changed. */
  async apply(address: Address, prepared: Prepared, old: Deployed | undefined): Promise<Deployed> {
    const { unit, facts, key, digest, view, place } = prepared;
    const wanted = { facts, key, digest, view, place };
    if (old && !needsApply(await this.compare(address, old, prepared, unit))) return { ...wanted, state: old.state };
    const refusal = old ? undefined : this.adoptionProblem(prepared);
    if (refusal) throw new SpecwaveError(refusal);
    const doubtful = Boolean(old?.unfinished ?? old?.applied) || this.run.options.refresh;
    const context = this.context(address, key, { refresh: doubtful });
    try {
      return { ...wanted, state: await (await handlerFor(facts)).apply(unit, old?.state, context) };
    } catch (error) {
      if (!(error instanceof PartialFailure)) throw error;
      // The old view stays, so that the next preview shows the change again.
      const left = { view: old?.applied ?? old?.view ?? prepared.found?.view ?? {}, state: error.state };
      throw new UnfinishedApply(error.problems, {
        ...wanted,
        ...left,
        digest: "",
        unfinished: "the last apply failed",
      });
    }
  }

  async refresh(address: Address, deployed: Deployed): Promise<Deployed> {
    const applied = deployed.applied ?? deployed.view;
    const context = this.context(address, deployed.key, { refresh: true });
    const { state, live } = await (await handlerFor(deployed.facts)).refresh(deployed.state, applied, context);
    const view = wellFormed(live);
    return { ...deployed, state, view, applied: compareViews(applied, view).length > 0 ? applied : undefined };
  }

  async remove(address: Address, deployed: Deployed): Promise<void> {
    // Pulumi deletes after it creates, and even when the creation failed.
    if (this.heirOf(deployed) !== undefined) return;
    await (await handlerFor(deployed.facts)).remove(deployed.state, this.context(address, deployed.key));
  }
}
