// The fields of Pulumi's stored state that specwave reads.
import { parseUrn } from "../../model/resource.ts";
import type { Properties } from "../provider/record.ts";
import type { SecretsProvider } from "./stack-config.ts";

export interface StoredResource {
  readonly urn: string;
  readonly type?: string;
  readonly custom?: boolean;
  readonly id?: string;
  readonly parent?: string;
  /** The provider's URN, then `::`, then its id. */
  readonly provider?: string;
  readonly protect?: boolean;
  readonly retainOnDelete?: boolean;
  /** It was replaced, and waits to be deleted. */
  readonly delete?: boolean;
  readonly initErrors?: readonly string[];
  readonly inputs?: Properties;
  readonly outputs?: Properties;
  readonly dependencies?: readonly string[];
  readonly propertyDependencies?: Readonly<Record<string, readonly string[] | null>>;
  readonly deletedWith?: string;
  readonly replaceWith?: readonly string[];
}

export interface Deployment {
  readonly resources?: readonly StoredResource[];
  readonly pending_operations?: readonly { readonly resource: StoredResource; readonly type: string }[];
  readonly secrets_providers?: SecretsProvider;
}

/** What `pulumi stack export` prints. */
export interface Export {
  readonly deployment?: Deployment | null;
}

/** Notes units as under way, which is what a killed run leaves. The next `up` then applies them again. */
export function markPending(deployment: Deployment, isChosen: (urn: string) => boolean): Deployment {
  const { resources = [], pending_operations: earlier = [] } = deployment;
  const marked = new Set(earlier.map(({ resource }) => resource.urn));
  const units = resources.filter(({ urn }) => parseUrn(urn).unit && isChosen(urn) && !marked.has(urn));
  return {
    ...deployment,
    pending_operations: [...earlier, ...units.map((resource) => ({ resource, type: "updating" }))],
  };
}
