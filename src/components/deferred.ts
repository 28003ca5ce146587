import * as pulumi from "@pulumi/pulumi";
import { formatProblem, SpecwaveError } from "../core/errors.ts";
import { redact } from "../core/redact.ts";
import { type PassedOptions, refuseOptions } from "./options.ts";

/** An error for the user has no stack trace. Pulumi prints even a `RunError`'s when the program's body has ended. */
export const runError = (message: string): Error => Object.assign(new pulumi.RunError(message), { stack: message });

export function asRunError(error: unknown): never {
  throw error instanceof SpecwaveError ? runError(redact(error.problems.map(formatProblem).join("\n"))) : error;
}

/** A component whose children come later, as building is asynchronous. What depends on it waits for them. */
export abstract class DeferredComponent extends pulumi.ComponentResource {
  protected readonly passed: PassedOptions;
  readonly #refuseOptions: () => void;

  // The children take `dependsOn` alone, since a component that waits on something that failed would end the whole run.
  constructor(type: string, name: string, { dependsOn, ...options }: pulumi.ComponentResourceOptions) {
    // No arguments are passed on: Pulumi would store them, and they may hold secrets.
    super(type, name, {}, options);
    this.passed = { dependsOn, retainOnDelete: options.retainOnDelete, deletedWith: options.deletedWith };
    this.#refuseOptions = () => refuseOptions(name, options);
  }

  protected abstract addChildren(): Promise<void>;

  protected override async initialize(): Promise<void> {
    // Pulumi calls this from its constructor, before a subclass has set its fields.
    await new Promise(setImmediate);
    try {
      this.#refuseOptions();
      await this.addChildren();
    } catch (error) {
      asRunError(error);
    }
  }
}
