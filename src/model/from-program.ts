// What a user's own Pulumi program adds to a unit. None of it is in a saved plan, and it travels only as a Pulumi secret.
import type { Path } from "../core/secret.ts";
import type { KubeSettings } from "./kube.ts";

/** A cluster that the program gives as a value. */
export interface GivenCluster {
  /** The kubeconfig's content. It is unset while it is not known. */
  readonly kubeconfig?: string;
  readonly context?: string;
}

/** No flag and no variable may lead such a unit to another cluster. */
export const kubeSettingsOf = ({ kubeconfig, context }: GivenCluster): KubeSettings =>
  kubeconfig === undefined
    ? { OFFLINE: "its cluster is not known yet" }
    : { KUBE_CONFIG_BASE64: Buffer.from(kubeconfig).toString("base64"), KUBE_CONTEXT: context };

/** One value among a component's arguments. */
export interface Argument {
  readonly path: Path;
  readonly value?: unknown;
  /** It is unset for a value that is written in the program. */
  readonly from?: "output" | "unknown";
  readonly isSecret?: boolean;
}

export interface FromProgram {
  /** The unit's id in the graph, where its Pulumi name is not its real name. */
  readonly name?: string;
  readonly cluster?: GivenCluster;
  /** For `ignoreChanges` in later runs. */
  readonly args?: readonly Argument[];
  /** The secret Outputs in fields that are otherwise shown and stored in clear. */
  readonly hidden?: readonly string[];
  /** `ignoreChanges` found a record that has no `args`. */
  readonly mustNotChange?: boolean;
}

/**
 * What stands for an unknown value in a preview. Each is a valid name, tag and YAML scalar. The twin of a draft gets
 * other digits, so that whatever is computed from the value differs between the two.
 */
export const PLACEHOLDERS = { text: "specwave-unknown", number: "61873", twin: "61874" } as const;
