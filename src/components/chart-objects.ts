import * as pulumi from "@pulumi/pulumi";
import type { PlannedRelease } from "../model/release.ts";
import { SIGNATURE, wrapSecret } from "../model/resource.ts";
import type { Reader } from "./unit.ts";

// In an inline program a transform runs outside the SDK's context, where Outputs lose their secrecy and their
// dependencies. So this writes both in Pulumi's wire form.

const OUTPUT_VALUE = "d0e6a833031e9bbcd3f4e8bde6ca49a4";
const DAY_SECONDS = 24 * 3600;

/** Settles once the engine is done with the resource, whatever came of it. */
export const urnOf = ({ urn }: pulumi.Resource): Promise<string> => new Promise((resolve) => urn.apply(resolve));

/** The provider does not follow a secret through a chart, so all of an object but its name counts as one. */
function hideContent({ apiVersion, kind, metadata, ...content }: pulumi.Inputs): pulumi.Inputs {
  const hide = (fields: object): object =>
    Object.fromEntries(Object.entries(fields).map(([name, value]) => [name, wrapSecret(value)]));
  const { name, namespace, ...rest } = metadata ?? {};
  return { apiVersion, kind, metadata: { name, namespace, ...hide(rest) }, ...hide(content) };
}

const isKept = (annotations: Readonly<Record<string, string>> | undefined): boolean =>
  ["helm.sh/resource-policy", "werf.io/resource-policy"].some((name) => annotations?.[name] === "keep");

/**
 * Ties a chart's objects into the graph, one by one. An edge to or from the chart's component would not do:
 * Pulumi 3.125 does not follow it to the objects, so a failure would not skip what comes after.
 */
export class ChartObjects {
  private release: PlannedRelease | undefined;
  private dependencies: readonly string[] = [];
  private readonly seen: { type: string; name: string }[] = [];

  /** `options` go on every object. Without the provider's `version` among them, that would differ between an inline program's first run and its second. */
  constructor(
    private readonly after: readonly pulumi.Resource[],
    private readonly options: Pick<pulumi.ResourceOptions, "version" | "protect" | "retainOnDelete">,
  ) {}

  /** Holds the chart back until `after` is done: the engine is stuck if a transform waits for a resource. */
  watch(read: Reader<PlannedRelease>): Reader<PlannedRelease> {
    return (part) =>
      read(async (release) => {
        this.release = release;
        this.dependencies = await Promise.all(this.after.map(urnOf));
        return part(release) as never;
      });
  }

  transform({
    custom,
    type,
    name,
    props,
    opts,
  }: pulumi.ResourceTransformArgs): pulumi.ResourceTransformResult | undefined {
    if (!custom) return undefined;
    this.seen.push({ type, name });
    const timeout = `${Math.ceil(this.release?.timeoutSeconds ?? DAY_SECONDS)}s`;
    const content = this.release?.values.secrets.length === 0 ? props : hideContent(props);
    const kind = { [SIGNATURE]: OUTPUT_VALUE, value: props.kind, dependencies: this.dependencies };
    // The SDK hands over `deleteBeforeReplace: false` for "unset", which would overrule the provider.
    const options = {
      ...opts,
      deleteBeforeReplace: undefined,
      version: this.options.version,
      protect: this.options.protect || opts.protect,
      retainOnDelete: this.options.retainOnDelete || opts.retainOnDelete || isKept(props.metadata?.annotations),
    };
    return {
      props: { ...content, kind },
      opts: { ...options, customTimeouts: { create: timeout, update: timeout, delete: timeout } },
    };
  }

  /** The objects, once the chart of this URN has registered them. */
  beneath(chart: string): pulumi.Resource[] {
    const parents = chart.split("::").slice(0, 3).join("::");
    return this.seen.map(({ type, name }) => new pulumi.DependencyResource(`${parents}$${type}::${name}`));
  }
}
