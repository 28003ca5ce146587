import { unknownNames } from "../../ansible/inventory/patterns.ts";
import { didYouMean } from "../../core/suggest.ts";
import type { ServiceCatalog } from "../../specs/build/catalog.ts";
import { locate } from "../../specs/build/spec.ts";
import { problemsIn } from "../survey.ts";
import type { Observation } from "./rules.ts";

/**
 * The names in specs' `group` that no inventory of the project has. A name that only some stacks have is how a service
 * is kept out of the others, so `allEstates` is asked for the rest when this stack lacks one.
 */
export async function unknownGroups(
  catalog: ServiceCatalog,
  allEstates: () => Promise<readonly ServiceCatalog[]>,
): Promise<Observation[]> {
  const found: Observation[] = [];
  for (const spec of catalog.specs) {
    // Another rule reports a spec that does not load, or a group that does not render.
    if (spec.problems.length > 0 || problemsIn(() => catalog.hostsOf(spec)).length > 0) continue;
    for (const name of unknownNames(catalog.inventory, catalog.groupOf(spec))) {
      const inventories = (await allEstates()).map(({ inventory }) => inventory);
      if (inventories.some((inventory) => unknownNames(inventory, name).length === 0)) continue;
      const known = inventories.flatMap(({ groups, hosts }) => [...groups.keys(), ...hosts]);
      found.push({
        rule: "unknown-group",
        service: spec.name,
        at: locate(spec, ["group"]),
        message: `group names "${name}", which is no group or host in any stack's inventory`,
        hint: didYouMean(name, new Set(known)),
      });
    }
  }
  return found;
}
