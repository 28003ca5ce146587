// The releases of this run, by where they live, so that one can ask what another is about to become.
import { sessionCache } from "../../core/scratch.ts";
import { type Site, tryOpenSite } from "../../helm/connection.ts";
import type { HandlerContext } from "../../model/handler.ts";
import type { PlannedRelease } from "../../model/release.ts";
import { addressOf } from "./state.ts";

interface Unit {
  readonly release: PlannedRelease;
  readonly context: HandlerContext;
}

const units = sessionCache<{ unit?: Unit }>();
const slotOf = ({ client, namespace, name }: Site): { unit?: Unit } =>
  units([client.server, namespace, name], () => ({}));

export const unitAt = (site: Site): Unit | undefined => slotOf(site).unit;

export async function place(release: PlannedRelease, context: HandlerContext): Promise<string> {
  const site = tryOpenSite(addressOf(release));
  if (site) slotOf(site).unit = { release, context };
  const namespace = site?.namespace ?? release.namespaceName ?? "default";
  return [site?.client.server ?? release.context, namespace, release.name].join(" ");
}
