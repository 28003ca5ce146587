import * as pulumi from "@pulumi/pulumi";
import { type Origin, SpecwaveError } from "../core/errors.ts";
import { describeProblems } from "../core/redact.ts";
import { type Option, type PassedOptions, refuseOptions } from "./options.ts";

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
  readonly #refuseOptions: () => void;

  // The children take `dependsOn` alone, since a component that waits on something that failed would end the whole run.
  /** @internal */
  constructor(
    type: string,
    name: string,
    args: pulumi.Inputs,
    { dependsOn, ...options }: pulumi.ComponentResourceOptions,
    { at, refuses }: { readonly at: Origin; readonly refuses?: readonly Option[] },
  ) {
    // Pulumi would fail on a path of `ignoreChanges` that leads through an argument which is not registered.
    super(type, name, args, { ...options, ignoreChanges: undefined });
    this.passed = { dependsOn, retainOnDelete: options.retainOnDelete, deletedWith: options.deletedWith };
    this.#refuseOptions = () => refuseOptions(name, options, at, refuses);
  }

  protected abstract addChildren(): Promise<void>;

  /** Pulumi calls `initialize` from its constructor, before a subclass has set its fields. */
  protected async checkOptions(): Promise<void> {
    await new Promise(setImmediate);
    this.#refuseOptions();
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
