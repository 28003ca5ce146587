// Pulumi's resource options on a component. Each one takes effect on the units beneath it, or is refused.
import type * as pulumi from "@pulumi/pulumi";
import { type Origin, type Problem, throwIfAny } from "../core/errors.ts";
import type { UnitHead } from "./unit.ts";

/** These act on a resource's own properties or steps. A unit's are specwave's, so they would do nothing. */
const REFUSED = {
  replaceOnChanges: "a unit is always changed in place",
  replacementTrigger: "a unit is always changed in place",
  replaceWith: "a unit is always changed in place",
  deleteBeforeReplace: "a unit is always changed in place",
  customTimeouts: "set a release's `timeout`, or a probe's `tries`",
  import: "what is deployed already is adopted, with `adopt: true` if it differs",
  id: "what is deployed already is adopted, with `adopt: true` if it differs",
  hooks: "they would run around the component, and not around its unit; use a Task that needs the unit",
  hideDiffs: "a preview shows every line that changes; mark a value as secret to hide it",
  additionalSecretOutputs: "wrap a result in `pulumi.secret`",
  version: "the plugin is the one in the installed package",
  pluginDownloadURL: "the plugin is the one in the installed package",
  cluster: "it is an argument of a Release; a Platform deploys to the cluster of this machine's kubeconfig",
  envVarMappings: "it is for providers",
} as const;

/** Only some components can honour these. */
const SOMETIMES_REFUSED = {
  ignoreChanges: "it works on a Release, a Service or a Task that stands alone",
  retainOnDelete: "set it on each release",
  deletedWith: "set it on each release",
} as const;

export type Option = keyof typeof SOMETIMES_REFUSED;

/** The options that Pulumi does not pass from a component to its children. */
export type PassedOptions = Pick<pulumi.ResourceOptions, "dependsOn" | "retainOnDelete" | "deletedWith">;

const isGiven = (value: unknown): boolean => (Array.isArray(value) ? value.length > 0 : Boolean(value));

export function refuseOptions(name: string, options: object, at: Origin, more: readonly Option[] = []): void {
  const given = new Map(Object.entries(options));
  const refused = [
    ...Object.entries(REFUSED),
    ...more.map((option) => [option, SOMETIMES_REFUSED[option]] as const),
  ].filter(([option]) => isGiven(given.get(option)));
  throwIfAny(
    refused.map(([option, hint]) => ({ at, message: `${name}: the option \`${option}\` is not supported`, hint })),
  );
}

/** Helm finds its cluster by the kubeconfig, so it would deploy to another one than the provider's. */
export function refuseKubernetesProvider(component: pulumi.Resource, units: readonly UnitHead[], at?: Origin): void {
  if (!component.getProvider("kubernetes:core/v1:Namespace")) return;
  const problem = ({ id }: UnitHead): Problem => ({
    at,
    message: `release ${id}: Helm cannot deploy through the Kubernetes provider in its options, or in its parent's`,
    hint: 'give it a `cluster`, name a context as `name@namespace@context`, or set `engine: "kubernetes"`',
  });
  throwIfAny(units.filter(({ kind, engine }) => kind === "release" && engine !== "kubernetes").map(problem));
}
