// A stack that reads inputs. Each unit is built once the inputs that it reads are settled.

import { SpecwaveError, throwIfAny } from "../core/errors.ts";
import { didYouMean } from "../core/suggest.ts";
import { PLACEHOLDERS } from "../model/from-program.ts";
import type { Plan, PlannedUnit } from "../model/plan.ts";
import { describeKey, keyOf, type Unit, type UnitKey } from "../model/unit.ts";
import { type OpenStack, planOfUnits } from "../plan/build.ts";
import { PartlyKnownStack } from "../plan/inputs/build.ts";
import { DRAFT, fill, refuseExposed } from "../plan/inputs/fill.ts";
import { findReaders } from "../plan/inputs/readers.ts";
import { withInputs } from "../plan/inputs/references.ts";
import type { Stack } from "../plan/stack.ts";
import { FileRegister } from "../specs/build/shared-files.ts";
import { open } from "./build.ts";
import { toArguments } from "./ignore-changes.ts";
import { dependencyOn, pendingIn, settleInput } from "./inputs.ts";
import { contentOf, type UnitContent, type UnitHead } from "./unit.ts";

export interface LateUnit extends Unit, UnitHead {
  build(): Promise<UnitContent>;
}

export interface PlanWithInputs {
  /** It has only the units that read no input. */
  readonly plan: Plan;
  /** All of the units, each after those that it needs. */
  readonly order: readonly UnitKey[];
  readonly late: readonly LateUnit[];
}

function headOf({ declared, services }: OpenStack, unit: Unit): UnitHead {
  const spec = unit.kind === "service" ? services?.catalog.specs.find(({ name }) => name === unit.id) : undefined;
  const found = declared.find((each) => keyOf(each) === keyOf(unit));
  const { protect, engine, namespace } = (found && "settings" in found ? found.settings : {}) as Partial<UnitHead>;
  if (found && "settings" in found && Reflect.get(Object(found.settings), "playbook"))
    return { ...unit, engine: "playbook" };
  return { ...unit, protect: protect ?? spec?.data.get("protect") === true, engine, namespace };
}

/** The fields of a release or a task, for a preview that can show no lines. */
function fieldsOf(stack: unknown, { kind, id }: Unit): unknown {
  return kind === "service" ? undefined : Reflect.get(Object(Reflect.get(Object(stack), `${kind}s`)), id);
}

/** This should never happen, but a placeholder that was deployed would be a wrong byte in production. */
function refusePlaceholder(unit: PlannedUnit, { at }: Stack): void {
  if (!JSON.stringify(unit).includes(PLACEHOLDERS.text)) return;
  throw new SpecwaveError({
    at,
    message: `${describeKey(keyOf(unit))} reads an input in a way that cannot be followed`,
  });
}

export async function planWithInputs(
  stack: Stack & Required<Pick<Stack, "inputs">>,
  inputs: Readonly<Record<string, unknown>>,
): Promise<PlanWithInputs> {
  const { names, written, reread } = stack.inputs;
  throwIfAny(
    names
      .filter((name) => !Object.hasOwn(inputs, name))
      .map((name) => ({
        at: stack.at,
        message: `this stack reads inputs.${name}, which the program does not give`,
        hint:
          didYouMean(name, Object.keys(inputs)) ??
          `pass it as \`new Platform("platform", undefined, { inputs: { ${name}: … } })\``,
      })),
  );
  const openFilled = async (filled: unknown): Promise<OpenStack> => open({ ...reread(filled), at: stack.at });
  const withNone = withInputs(written, new Map());
  const outline = await openFilled(fill(withNone, DRAFT, true).stack);
  throwIfAny(outline.problems);
  const readers = await findReaders(written, outline.units, openFilled);
  const readBy = (unit: Unit): string[] => names.filter((name) => readers.get(keyOf(unit))?.has(name));
  const waiting = outline.units.filter((unit) => readBy(unit).length > 0);
  const plan = await planOfUnits(
    outline,
    outline.units.filter((unit) => !waiting.includes(unit)),
  );

  const files = new FileRegister(outline.services?.catalog.specs ?? []);
  function accept(unit: PlannedUnit): void {
    refusePlaceholder(unit, stack);
    if (unit.kind === "service") throwIfAny(files.add(unit));
  }
  plan.units.forEach(accept);

  // What is wrong whatever the inputs are must stop the run before any unit is registered.
  const unknown = new PartlyKnownStack(withNone, openFilled);
  await Promise.all(waiting.map((unit) => unknown.build(keyOf(unit), readBy(unit))));

  const stacks = new Map<string, PartlyKnownStack>();
  async function build(unit: Unit): Promise<UnitContent> {
    const read = readBy(unit);
    const settled = new Map(
      await Promise.all(read.map(async (name) => [name, await settleInput(inputs[name])] as const)),
    );
    const filled = withInputs(written, settled);
    refuseExposed(filled, stack.at);
    const known = stacks.get(String(read)) ?? new PartlyKnownStack(filled, openFilled);
    stacks.set(String(read), known);
    const missing = read.filter((name) => !settled.get(name)?.isKnown);
    const built = await known.build(keyOf(unit), missing);
    if (missing.length === 0 && built.unit) accept(built.unit);
    const program = { args: toArguments(fieldsOf(filled, unit)) };
    const content = contentOf(
      { ...unit, ...headOf(outline, unit) },
      built,
      program,
      missing.map((name) => `inputs.${name}`),
    );
    return { ...content, waitsFor: dependencyOn(pendingIn(read.map((name) => inputs[name]))) };
  }
  const late = waiting.map((unit) => ({ ...unit, ...headOf(outline, unit), build: () => build(unit) }));
  return { plan, order: outline.units.map(keyOf), late };
}
