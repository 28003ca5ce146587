import { SpecwaveError } from "../../core/errors.ts";
import type { ReleaseConnection } from "../../helm/connection.ts";
import { currentLife, ownershipOf } from "../../helm/history.ts";
import type { ReleaseRecord } from "../../helm/storage/store.ts";
import type { HandlerContext } from "../../model/handler.ts";
import { type ReleaseState, reachRecorded } from "./state.ts";

export interface Installed {
  readonly connection: ReleaseConnection;
  readonly records: readonly ReleaseRecord[];
  readonly latest: ReleaseRecord;
}

/** For a command that works on what is deployed. It throws unless the release is installed, and is this stack's. */
export async function requireInstalled(state: ReleaseState, context: HandlerContext): Promise<Installed> {
  const connection = await reachRecorded(state, context.kube);
  const records = currentLife(await connection.store.records());
  const latest = records.at(-1);
  if (!latest) throw new SpecwaveError({ message: `${state.name} is not installed`, hint: "run `specwave up`" });
  if (ownershipOf(records, context.owner) === "another stack")
    throw new SpecwaveError(`${state.name} now belongs to another stack`);
  return { connection, records, latest };
}
