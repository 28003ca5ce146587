import * as pulumi from "@pulumi/pulumi";
import { formatProblem, SpecwaveError } from "../core/errors.ts";
import { redact } from "../core/redact.ts";

/** An error for the user has no stack trace. Pulumi prints even a `RunError`'s when the program's body has ended. */
export function asRunError(error: unknown): never {
  if (!(error instanceof SpecwaveError)) throw error;
  const message = redact(error.problems.map(formatProblem).join("\n"));
  throw Object.assign(new pulumi.RunError(message), { stack: message });
}

/** A component whose children come later, as building is asynchronous. What depends on it waits for them. */
export abstract class DeferredComponent extends pulumi.ComponentResource {
  /** For the children: a component that waits on something that failed would end the whole run. */
  protected readonly dependsOn: pulumi.ResourceOptions["dependsOn"];

  constructor(type: string, name: string, { dependsOn, ...options }: pulumi.ComponentResourceOptions) {
    // No arguments are passed on: Pulumi would store them, and they may hold secrets.
    super(type, name, {}, options);
    this.dependsOn = dependsOn;
  }

  protected abstract addChildren(): Promise<void>;

  protected override async initialize(): Promise<void> {
    // Pulumi calls this from its constructor, before a subclass has set its fields.
    await new Promise(setImmediate);
    await this.addChildren().catch(asRunError);
  }
}
