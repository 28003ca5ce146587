import type { Existing, HandlerContext } from "../../model/handler.ts";
import type { PlannedService } from "../../model/service.ts";
import { rememberSecretsIn } from "./deployment.ts";
import { asFound, hasAnything, inspect } from "./inspect.ts";
import { adoptionProblems, foreignClaims } from "./ownership.ts";
import { isHostFailure, isInLimit } from "./reach.ts";
import { locate } from "./rename.ts";
import { withoutSharedWork } from "./second-look.ts";
import { ServiceHost } from "./service-host.ts";
import { snapshotOf } from "./snapshot.ts";
import { plannedFacts } from "./state.ts";
import { checkNames, wantedHosts } from "./wanted.ts";

/** What the hosts have of a service that is not in the state. `ours` means that no host needs `--adopt`. */
export async function findExisting(service: PlannedService, context: HandlerContext): Promise<Existing | undefined> {
  checkNames(service);
  const looks = wantedHosts(service).map(async (wanted) => {
    if (!isInLimit(wanted, context)) return [];
    rememberSecretsIn(wanted.deployment);
    try {
      const host = await locate(new ServiceHost(wanted, plannedFacts(service), context));
      // What it has under its former name is handed over, and needs no adoption.
      if (host.isRenaming) return [];
      const now = await inspect(host, wanted.deployment);
      const found = withoutSharedWork(wanted.name, now, wanted.deployment, context);
      const isForeign = foreignClaims(wanted.deployment, found, context).length > 0;
      return isForeign || hasAnything(found) ? [{ ...wanted, found, isForeign }] : [];
    } catch (error) {
      // `effects` lists such a host as not checked.
      if (!isHostFailure(error, context)) throw error;
      return [];
    }
  });
  const seen = (await Promise.all(looks)).flat();
  if (seen.length === 0) return undefined;
  const shown = seen.map(({ name, deployment, found }) => ({ name, deployment: asFound(deployment, found) }));
  const ours = seen.every(
    ({ name, deployment, found }) => adoptionProblems(name, deployment, found, context).length === 0,
  );
  return { snapshot: snapshotOf(service, shown, context), ours, foreign: seen.some(({ isForeign }) => isForeign) };
}
