// The releases of this run, by where they live, so that one can ask what another is about to become.
import { runCache } from "../../core/scratch.ts";
import { type ReleaseConnection, tryOpenConnection } from "../../helm/connection.ts";
import type { HandlerContext } from "../../model/handler.ts";
import type { PlannedRelease } from "../../model/release.ts";
import { addressOf } from "./state.ts";

interface Unit {
  readonly release: PlannedRelease;
  readonly context: HandlerContext;
}

const units = runCache<{ unit?: Unit }>();
const slotOf = ({ client, namespace, name }: ReleaseConnection): { unit?: Unit } =>
  units([client.server, namespace, name], () => ({}));

export const unitAt = (connection: ReleaseConnection): Unit | undefined => slotOf(connection).unit;

export async function physicalId(release: PlannedRelease, context: HandlerContext): Promise<string> {
  const connection = tryOpenConnection(addressOf(release), context.kube);
  if (connection) slotOf(connection).unit = { release, context };
  const namespace = connection?.namespace ?? release.namespaceName ?? "default";
  return [connection?.client.server ?? release.context, namespace, release.name].join(" ");
}
