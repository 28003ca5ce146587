import type * as pulumi from "@pulumi/pulumi";
import { load } from "js-yaml";
import { isPlainObject } from "../core/data.ts";
import { type Origin, SpecwaveError } from "../core/errors.ts";
import { isSecret, type Secret } from "../core/secret.ts";
import type { GivenCluster } from "../model/from-program.ts";
import { callSiteOf } from "./call-site.ts";
import { DeferredComponent } from "./deferred.ts";
import { settleInput } from "./inputs.ts";

/** How to reach a cluster. */
export interface ClusterArgs {
  /** The content of a kubeconfig, as text or as data. It is always a secret. */
  readonly kubeconfig: pulumi.Input<string | object> | Secret;
  /** One of its contexts. Default: its `current-context`. */
  readonly context?: pulumi.Input<string> | undefined;
}

function tryLoad(text: string): unknown {
  try {
    return load(text, { json: true });
  } catch {
    return undefined;
  }
}

/** No message quotes the kubeconfig, which may be any secret that was passed by mistake. */
function check(kubeconfig: string, context: string | undefined, name: string, at: Origin): void {
  function refuse(fault: string, hint: string): never {
    throw new SpecwaveError({ at, message: `cluster ${name}: ${fault}`, hint });
  }
  const document = tryLoad(kubeconfig);
  const {
    contexts,
    clusters,
    "current-context": current,
  } = isPlainObject(document) ? document : ({} as Record<string, unknown>);
  if (!Array.isArray(contexts) || !Array.isArray(clusters))
    refuse(
      "`kubeconfig` is not a kubeconfig",
      "give the file's content, with its clusters and contexts, and not its path",
    );
  const chosen = contexts.find((each) => each?.name === (context ?? current));
  if (!chosen)
    refuse(
      context === undefined ? "`kubeconfig` has no current context" : "`context` is not in the kubeconfig",
      `set \`context\` to one of: ${contexts.map((each) => each?.name).join(", ")}`,
    );
  if (!clusters.some((each) => each?.name === chosen.context?.cluster && each.cluster?.server))
    refuse("the context in `kubeconfig` leads to no server", "check its `cluster`, and that cluster's `server`");
}

async function resolve(name: string, args: ClusterArgs, at: Origin): Promise<GivenCluster> {
  const written = isSecret(args.kubeconfig) ? args.kubeconfig.reveal() : args.kubeconfig;
  const [config, chosen] = await Promise.all([settleInput(written), settleInput(args.context)]);
  if (!config.isKnown || !chosen.isKnown) return {};
  const kubeconfig = typeof config.value === "string" ? config.value : JSON.stringify(config.value ?? null);
  const context = chosen.value === undefined ? undefined : String(chosen.value);
  check(kubeconfig, context, name, at);
  return { kubeconfig, context };
}

/** @internal */
interface ClusterLink {
  readonly inputs: readonly unknown[];
  readonly dependsOn: pulumi.ResourceOptions["dependsOn"];
  given(): Promise<GivenCluster>;
}

const links = new WeakMap<object, ClusterLink>();

/** @internal */
export const tryFindCluster = (cluster: unknown): ClusterLink | undefined => links.get(cluster as object);

/**
 * A Kubernetes cluster to deploy to, in the place of this machine's kubeconfig. It makes no cluster.
 * @example
 * const eu = new Cluster("eu", { kubeconfig: eks.kubeconfig });
 * new Release("api@app", { cluster: eu, chart: { name: "./charts/api" } });
 */
export class Cluster extends DeferredComponent {
  /** Its name in the program. */
  readonly clusterName: string;

  constructor(name: string, args: ClusterArgs, options: pulumi.ComponentResourceOptions = {}) {
    const at = callSiteOf(new.target).at;
    super("specwave:index:Cluster", name, {}, options, {
      at,
      refuses: ["ignoreChanges", "retainOnDelete", "deletedWith"],
    });
    this.clusterName = name;
    let given: Promise<GivenCluster> | undefined;
    const inputs = [args.kubeconfig, args.context].filter((each) => !isSecret(each));
    links.set(this, { inputs, dependsOn: options.dependsOn, given: () => (given ??= resolve(name, args, at)) });
  }

  protected async addChildren(): Promise<void> {
    await links.get(this)?.given();
  }
}
