import * as pulumi from "@pulumi/pulumi";
import { type Origin, SpecwaveError } from "../core/errors.ts";
import { describeProblems } from "../core/redact.ts";
import { settle } from "../pulumi/internals.ts";
import { type Option, type PassedOptions, refuseOptions } from "./options.ts";
import { watchTransforms } from "./transforms.ts";

/** An error for the user has no stack trace. Pulumi prints even a `RunError`'s when the program's body has ended. */
export const runError = (message: string): Error => Object.assign(new pulumi.RunError(message), { stack: message });

/** Pulumi prints one error object once, however many units it stops. */
const converted = new WeakMap<SpecwaveError, Error>();

export function asRunError(error: unknown): never {
  if (!(error instanceof SpecwaveError)) throw error;
  if (!converted.has(error)) converted.set(error, runError(describeProblems(error.problems)));
  throw converted.get(error);
}

/** A component whose children come later, as building is asynchronous. What depends on it waits for them. */
export abstract class DeferredComponent extends pulumi.ComponentResource {
  /** @internal */
  protected readonly passed: PassedOptions;
  readonly #refuseOptions: () => Promise<void>;

  // The children take `dependsOn` alone, since a component that waits on something that failed would end the whole run.
  /** @internal */
  constructor(
    type: string,
    name: string,
    args: pulumi.Inputs,
    { dependsOn, ...options }: pulumi.ComponentResourceOptions,
    { at, refuses }: { readonly at: Origin; readonly refuses?: readonly Option[] },
  ) {
    let isTransformed = false;
    const transforms = watchTransforms({ type, name }, options, () => (isTransformed = true));
    // Pulumi would fail on a path of `ignoreChanges` that leads through an argument which is not registered.
    super(type, name, args, { ...options, ...transforms, ignoreChanges: undefined });
    this.passed = { dependsOn, retainOnDelete: options.retainOnDelete, deletedWith: options.deletedWith };
    this.#refuseOptions = async () => {
      refuseOptions(name, options, at, refuses);
      // The engine runs `transforms` as it registers the component.
      if (options.transforms) await settle(this.urn);
      if (!isTransformed) return;
      const message = `${name}: a transform changes its arguments, which would have no effect on what is deployed`;
      throw new SpecwaveError({
        at,
        message,
        hint: "change the arguments themselves; for a chart's objects, use `patches`",
      });
    };
  }

  protected abstract addChildren(): Promise<void>;

  /** Pulumi calls `initialize` from its constructor, before a subclass has set its fields. */
  protected async checkOptions(): Promise<void> {
    await new Promise(setImmediate);
    await this.#refuseOptions();
  }

  protected override async initialize(): Promise<void> {
    try {
      await this.checkOptions();
      await this.addChildren();
    } catch (error) {
      asRunError(error);
    }
  }
}
