// Keeps a run from removing anything once a unit has failed. Under `--continue-on-error` Pulumi would go on to delete,
// and leave edges to what it deleted. It deletes nothing when the program itself fails.
import * as pulumi from "@pulumi/pulumi";
import { FAILURE_FUNCTION, REMOVALS_WITHHELD } from "../model/resource.ts";
import { describeKey } from "../model/unit.ts";
import { runError } from "./deferred.ts";
import { invokeProvider } from "./invoke.ts";
import type { RegisteredUnit } from "./unit.ts";

/** Rejects once all of the units have ended, if one of them failed or was skipped. */
export async function requireDeployed(units: readonly RegisteredUnit[]): Promise<void> {
  if (pulumi.runtime.isDryRun()) return;
  const outcomes = await Promise.all(units.map(({ wasReached }) => wasReached()));
  const { unit = units.find((_, index) => !outcomes[index])?.key } = await invokeProvider(FAILURE_FUNCTION, {});
  if (unit) throw runError(`${describeKey(unit)} ${REMOVALS_WITHHELD}`);
}
