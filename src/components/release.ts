import type * as pulumi from "@pulumi/pulumi";
import { normalizeIdentity } from "../graph/identity.ts";
import type { StackConfig } from "../plan/schema.ts";
import type { ReleaseConfig } from "../releases/build/schema.ts";
import type { UnitHead } from "./unit.ts";
import { type Fields, UnitComponent, type WithOutputs } from "./unit-component.ts";

/** A release's fields, and the repositories that its chart may name. */
export type ReleaseArgs = WithOutputs<ReleaseConfig & Pick<StackConfig, "repositories">>;

/**
 * A Helm release. `identity` is `name[@namespace[@context]]`.
 * @example new Release("api@app", { chart: { name: "./charts/api" }, sets: { "db.host": database.address } });
 */
export class Release extends UnitComponent {
  constructor(identity: string, args: ReleaseArgs, options: pulumi.ComponentResourceOptions = {}) {
    const { protect, engine } = args;
    const namespace = args.namespace as UnitHead["namespace"];
    super("Release", { kind: "release", id: normalizeIdentity(identity), protect, engine, namespace }, args, options);
  }

  protected asStack(id: string, { repositories, ...release }: Fields): object {
    return { repositories, releases: { [id]: release } };
  }
}
