import type * as pulumi from "@pulumi/pulumi";
import { fromPlain, neverRendered } from "../core/data.ts";
import { SpecwaveError, throwIfAny } from "../core/errors.ts";
import { displayPath } from "../core/files.ts";
import { validate } from "../core/validate.ts";
import { type DeclaredUnit, linkUnits } from "../graph/edges.ts";
import { labelsSchema, needsSchema } from "../graph/schema.ts";
import { describeKey, keyOf, type Need, type UnitKey } from "../model/unit.ts";
import { buildConfig } from "./build.ts";
import { asRunError, DeferredComponent } from "./deferred.ts";
import { type DeepInput, isKnownNow, whenKnown } from "./inputs.ts";
import { refuseKubernetesProvider } from "./options.ts";
import { tryGetProgramInput } from "./program-input.ts";
import { requireDeployed } from "./removals.ts";
import { declareUnits, programFolders, type RegisteredUnit, registerUnit, type UnitHead } from "./unit.ts";

/** These shape the graph, so a preview must know them. */
const FIXED = ["labels", "needs", "protect", "engine", "group", "host", "inventory"] as const;
type Fixed = (typeof FIXED)[number];

export type WithOutputs<T> = { [Key in keyof T]: Key extends Fixed ? T[Key] : DeepInput<T[Key]> };

export type Fields = Readonly<Record<string, unknown>>;

/** The units that the program has made so far, among which `needs` are looked up. */
const siblings = new Map<UnitKey, UnitComponent>();

let declared = { count: 0, done: Promise.resolve<unknown>(undefined) };

/** Units that are made together are declared in one call. */
function declareSiblings(): Promise<unknown> {
  if (declared.count < siblings.size) declared = { count: siblings.size, done: declareUnits([...siblings.keys()]) };
  return declared.done;
}

/** The file and line of the `new` that made a component. */
function callSite(component: object): { file: string; line?: number } {
  const trace: { stack?: string } = {};
  Error.captureStackTrace(trace, component.constructor);
  const [, file, line] = /^\s+at (?:.*? \()?(?:file:\/\/)?(\/.+?):(\d+):\d+\)?$/m.exec(trace.stack ?? "") ?? [];
  return file === undefined
    ? { file: "the Pulumi program" }
    : { file: displayPath(programFolders().root, file), line: Number(line) };
}

/** One unit in someone's own program. It is built as a stack of one, once its values are known. */
export abstract class UnitComponent extends DeferredComponent {
  readonly #head: UnitHead;
  readonly #args: Fields;
  readonly #at = callSite(this);
  #registered: Promise<RegisteredUnit> | undefined;

  constructor(type: string, head: UnitHead, args: Fields, options: pulumi.ComponentResourceOptions) {
    super(`specwave:index:${type}`, head.id, options);
    this.#head = head;
    this.#args = args;
    siblings.set(keyOf(head), this);
  }

  protected abstract asStack(id: string, fields: Fields): object;

  protected async addChildren(): Promise<void> {
    // This is not awaited, since what depends on the component must not fail with it.
    void requireDeployed([await this.#register()]);
  }

  #declare(): DeclaredUnit {
    const { kind, id } = this.#head;
    const late = FIXED.filter((field) => !isKnownNow(this.#args[field]));
    const problem = (field: string): string =>
      `${kind} ${id}: \`${field}\` cannot hold an Output, as it shapes the graph`;
    throwIfAny(late.map((field) => ({ at: this.#at, message: problem(field) })));
    const labels = validate(labelsSchema, fromPlain(this.#args.labels ?? {}), this.#at);
    const needs = validate(needsSchema, fromPlain(this.#args.needs ?? {}), this.#at);
    return { kind, id, labels, needs, locate: () => this.#at };
  }

  #findNeeds(): readonly Need[] {
    const key = keyOf(this.#head);
    const { units, problems } = linkUnits([...siblings.values()].map((sibling) => sibling.#declare()));
    throwIfAny(problems.get(key) ?? []);
    return units.find((unit) => keyOf(unit) === key)?.needs ?? [];
  }

  async #build(fields: Fields, needs: readonly Need[]): Promise<string> {
    const { units } = await buildConfig(this.asStack(this.#head.id, fields), this.#at);
    if (units[0]) return JSON.stringify({ ...units[0], needs });
    throw new SpecwaveError({
      at: this.#at,
      message: `the group of ${describeKey(keyOf(this.#head))} matches no host`,
    });
  }

  #register(): Promise<RegisteredUnit> {
    this.#registered ??= (async () => {
      const needs = this.#findNeeds();
      refuseKubernetesProvider(this, [this.#head]);
      await declareSiblings();
      const leftOut = (await tryGetProgramInput())?.leftOut ?? [];
      const needed = needs.flatMap(({ unit }) => (leftOut.includes(unit) ? [] : (siblings.get(unit) ?? [])));
      const registered = await Promise.all(needed.map((sibling) => sibling.#register()));
      const { needs: _, ...fields } = this.#args;
      const adapt = this.#head.kind === "service" ? neverRendered : (leaf: unknown) => leaf;
      const planned = whenKnown(fields, adapt, (known) => this.#build(known as Fields, needs).catch(asRunError));
      return registerUnit(this.#head, planned, registered, programFolders(), { ...this.passed, parent: this });
    })();
    return this.#registered;
  }
}
