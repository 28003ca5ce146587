// What the components take and give.
import type * as pulumi from "@pulumi/pulumi";
import type { Secret } from "../core/secret.ts";
import type { NeedsConfig, ServicesHosts } from "../model/config.ts";
import type { UnitKey } from "../model/unit.ts";

/** `Output` itself repeats each field of `T`, and an editor shows no comment for a field that a union has twice. */
export type Later<T> = pulumi.OutputInstance<T> | Promise<T>;

/** A value in which any part may be another resource's Output, or a promise. */
export type DeepInput<T> = Later<T> | Parts<T>;

type Parts<T> = T extends Secret<unknown> | ((...args: never[]) => unknown)
  ? T
  : T extends readonly (infer Item)[]
    ? InputList<Item>
    : T extends object
      ? Inputs<T>
      : T;

/** A map whose fields may be Outputs. */
export type Inputs<T> = { readonly [Key in keyof T]: DeepInput<T[Key]> };

/** An interface, so that a recursive type such as that of `sets` is expanded only as far as it is used. */
interface InputList<Item> extends ReadonlyArray<DeepInput<Item>> {}

/** These shape the graph, so a preview must know them. */
export type Fixed = "labels" | "needs" | "protect" | "engine" | "group" | "host" | "inventory";

/** The fields of `T`, of which all may hold Outputs but those that shape the graph. */
export type WithOutputs<T> = { readonly [Key in keyof T]: Key extends Fixed ? T[Key] : DeepInput<T[Key]> };

/** What every unit that stands alone takes. */
export interface UnitArgs {
  /** What must be deployed first: a list of units, or their names and labels. */
  readonly needs?: readonly UnitReference[] | NeedsConfig | undefined;
}

/** Hosts that a component is given as values. */
export interface HostArgs {
  /** Hosts by name, instead of an inventory or beside one. All that lies beneath a name may be an Output. */
  readonly hosts?: Readonly<Record<string, DeepInput<ServicesHosts>>> | undefined;
}

/** A release, a service or a task, as `needs` takes it. */
export interface UnitReference {
  /** Its kind and its name in the graph, such as `release:api@app`. */
  readonly unit: UnitKey;
}

/** A live Kubernetes object. Name its type to have its fields checked: `object<k8s.types.output.core.v1.Service>(…)`. */
// biome-ignore lint/suspicious/noExplicitAny: each kind has fields of its own, and callers reach deep into them.
export type KubernetesObject = Record<string, any>;

/** What a deployed release gives. */
export interface ReleaseResults extends UnitReference {
  /** Its name in Helm. */
  readonly name: pulumi.Output<string>;
  /** Its namespace. */
  readonly namespace: pulumi.Output<string>;
  /** The number of its latest revision. */
  readonly revision: pulumi.Output<number>;
  /** The version of its chart, with a range resolved. */
  readonly chartVersion: pulumi.Output<string>;
  /** Reads one of its objects from the cluster. A Secret is a secret, and so is an object with a secret value in it. */
  object<T = KubernetesObject>(kind: string, name: string, namespace?: string): pulumi.Output<T>;
}

/** What a deployed service gives. */
export interface ServiceResults<Port extends string = string> extends UnitReference {
  /** The names of its hosts, in the order of the rollout. */
  readonly hosts: pulumi.Output<string[]>;
  /** Its `ports`, as they are on its first host. */
  readonly ports: pulumi.Output<Record<Port, number>>;
}

/** What a task that has run gives. */
export interface TaskResults extends UnitReference {
  /** What its last run printed. It is a secret, since a command may print one. */
  readonly stdout: pulumi.Output<string>;
}
