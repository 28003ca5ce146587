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

interface Slot {
  unit?: Unit;
  isTouched?: boolean;
}

const units = runCache<Slot>();
const clusters = runCache<Set<Slot>>();
const slotOf = ({ client, namespace, name }: ReleaseConnection): Slot =>
  units([client.server, namespace, name], () => ({}));

export const unitAt = (connection: ReleaseConnection): Unit | undefined => slotOf(connection).unit;

const slotsNear = ({ client }: ReleaseConnection): Set<Slot> => clusters(client.server, () => new Set());

/** The releases of this run that are in the same cluster. */
export const unitsNear = (connection: ReleaseConnection): Unit[] =>
  [...slotsNear(connection)].flatMap(({ unit }) => unit ?? []);

/** Once the run has changed a release, the lists that it read earlier no longer say what that release is. */
export function markTouched(connection: ReleaseConnection): void {
  slotOf(connection).isTouched = true;
}

export const wasTouched = (connection: ReleaseConnection): boolean => slotOf(connection).isTouched === true;

export async function physicalId(release: PlannedRelease, context: HandlerContext): Promise<string> {
  const connection = tryOpenConnection(addressOf(release), context.kube);
  if (connection) slotsNear(connection).add(Object.assign(slotOf(connection), { unit: { release, context } }));
  const namespace = connection?.namespace ?? release.namespaceName ?? "default";
  return [connection?.client.server ?? release.context, namespace, release.name].join(" ");
}
