import type * as pulumi from "@pulumi/pulumi";
import { SpecwaveError } from "../core/errors.ts";
import { normalizeIdentity, parseIdentity } from "../graph/identity.ts";
import type { HasValues, ValueAt, ValuesSource } from "../model/chart-values.ts";
import type { ChartConfig, ReleaseConfig, StackConfig } from "../model/config.ts";
import { callSiteOf } from "./call-site.ts";
import type { Cluster } from "./cluster.ts";
import { isKnownNow } from "./inputs.ts";
import { releaseResults } from "./results.ts";
import type { DeepInput, Inputs, Later, ReleaseResults, UnitArgs, WithOutputs } from "./types.ts";
import type { UnitHead } from "./unit.ts";
import { type Fields, UnitComponent } from "./unit-component.ts";

/** A release's fields. With a chart from `specwave types`, `Values` is the type of its values. */
export interface ReleaseArgs<Values = unknown, Path extends string = string>
  extends UnitArgs,
    WithOutputs<
      Omit<ReleaseConfig, "chart" | "values" | "sets" | "needs" | "enabled"> & Pick<StackConfig, "repositories">
    > {
  /** The chart to install. */
  readonly chart: (Inputs<ChartConfig> & HasValues<Values>) | Later<ChartConfig>;
  /** Its identity, as `name[@namespace[@context]]`. Default: the component's name. */
  readonly release?: string | undefined;
  /** The cluster to deploy to. Default: that of this machine's kubeconfig. */
  readonly cluster?: Cluster | undefined;
  /** Values files and `{ values: … }`, merged in order. `.tpl` is rendered, `.sops` decrypted. */
  readonly values?: DeepInput<readonly ValuesSource<NoInference<Values>>[]> | undefined;
  /** Dotted paths as in `helm --set`, over the values. Types are kept. */
  readonly sets?:
    | { readonly [Each in Path]?: DeepInput<ValueAt<NoInference<Values>, Each>> }
    | Later<Record<string, unknown>>
    | undefined;
}

/** Keeps the compiler from inferring `T` here, where a misspelt key would then pass. */
type NoInference<T> = [T][T extends unknown ? 0 : never];

/**
 * A Helm release. Its name is its identity, `name[@namespace[@context]]`, unless `release` gives that.
 * @example new Release("api@app", { chart: charts.api, values: [{ values: { db: { host: database.address } } }] });
 */
// biome-ignore lint/suspicious/noUnsafeDeclarationMerging: the constructor defines each of the results.
export class Release<Values = unknown, Path extends string = string> extends UnitComponent {
  constructor(name: string, args: ReleaseArgs<Values, Path>, options: pulumi.ComponentResourceOptions = {}) {
    const { protect, engine, release = name, cluster } = args;
    const [id, realId, site] = [
      normalizeIdentity(name),
      normalizeIdentity(isKnownNow(release) ? String(release) : name),
      callSiteOf(new.target),
    ];
    function asStack({ repositories, ...fields }: Fields, written: (fields: Fields) => Fields): object {
      if (!cluster || !parseIdentity(realId).context) return { repositories, releases: { [realId]: written(fields) } };
      const message = `release ${id} has both a \`cluster\` and a context in its identity`;
      throw new SpecwaveError({ at: site.at, message, hint: "give the context to the Cluster" });
    }
    const namespace = args.namespace as UnitHead["namespace"];
    super("Release", { kind: "release", id, realId, protect, engine, namespace, site, asStack }, { ...args }, options);
    releaseResults(this, realId, this.register);
  }
}

// biome-ignore lint/correctness/noUnusedVariables: both declarations must have the same parameters.
export interface Release<Values, Path> extends Omit<ReleaseResults, "unit"> {}
