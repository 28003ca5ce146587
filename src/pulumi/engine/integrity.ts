// Finds and mends what Pulumi's integrity check refuses in a state.
import { parseUrn } from "../../model/resource.ts";
import type { StoredResource } from "./checkpoint.ts";

export interface Mended {
  readonly resources: readonly StoredResource[];
  /** What was wrong, in words. It is empty for a sound state. */
  readonly faults: readonly string[];
}

const nameOf = (urn: string): string => parseUrn(urn).name;
const providerUrn = (reference: string): string => reference.slice(0, reference.lastIndexOf("::"));

function edgesOf(resource: StoredResource): string[] {
  const { parent, provider, deletedWith, dependencies, propertyDependencies, replaceWith } = resource;
  const byProperty = Object.values(propertyDependencies ?? {});
  const edges = [parent, provider && providerUrn(provider), deletedWith, dependencies, replaceWith, ...byProperty];
  return edges.flatMap((edge) => edge || []);
}

function keepEdges(
  resource: StoredResource,
  isKept: (urn: string) => boolean,
  root: string | undefined,
): StoredResource {
  const { parent, deletedWith, dependencies, propertyDependencies, replaceWith } = resource;
  const byProperty = Object.entries(propertyDependencies ?? {}).map(([name, urns]) => [name, urns?.filter(isKept)]);
  return {
    ...resource,
    parent: !parent || isKept(parent) ? parent : root,
    deletedWith: deletedWith && isKept(deletedWith) ? deletedWith : undefined,
    dependencies: dependencies?.filter(isKept),
    replaceWith: replaceWith?.filter(isKept),
    propertyDependencies: Object.fromEntries(byProperty),
  };
}

/** Gives the resources each once and after all that they refer to, with no edge to one that is missing. */
export function mendResources(stored: readonly StoredResource[]): Mended {
  const faults: string[] = [];
  const byUrn = new Map(stored.toReversed().map((resource) => [resource.urn, resource]));
  const root = stored.find(({ urn }) => parseUrn(urn).type === "pulumi:pulumi:Stack")?.urn;
  const resources: StoredResource[] = [];
  const visited = new Set<StoredResource>();
  const placed = new Set<string>();
  const providers = new Set<string>();

  function add(resource: StoredResource): void {
    resources.push(resource);
    placed.add(resource.urn);
    providers.add(`${resource.urn}::${resource.id}`);
  }

  /** A default provider has no settings, so one that is lost can be written anew. */
  function findProvider({ urn, provider }: StoredResource): string | undefined {
    if (!provider || providers.has(provider)) return provider;
    faults.push(`${nameOf(urn)} refers to a provider that is not in the state`);
    const wanted = providerUrn(provider);
    const other = resources.find((each) => each.urn === wanted);
    if (other) return `${wanted}::${other.id}`;
    const { type } = parseUrn(wanted);
    if (/^pulumi:providers:(specwave|command)$/.test(type))
      add({ urn: wanted, type, custom: true, id: provider.slice(wanted.length + 2) });
    return provider;
  }

  function place(resource: StoredResource): void {
    if (visited.has(resource)) return;
    visited.add(resource);
    const name = nameOf(resource.urn);
    if (placed.has(resource.urn) && !resource.delete) return void faults.push(`${name} is in the state twice`);
    const early = new Set(edgesOf(resource).filter((urn) => !placed.has(urn)));
    for (const urn of early) {
      const other = byUrn.get(urn);
      if (other) faults.push(`${name} comes before ${nameOf(urn)}, which it refers to`);
      else if (!resource.provider?.startsWith(urn))
        faults.push(`${name} refers to ${nameOf(urn)}, which is not in the state`);
      if (other) place(other);
    }
    const mended = early.size > 0 ? keepEdges(resource, (urn) => placed.has(urn), root) : resource;
    add({ ...mended, provider: findProvider(resource) });
  }

  for (const resource of stored) place(resource);
  return { resources, faults };
}
