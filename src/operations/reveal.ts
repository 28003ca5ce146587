import type { Diff } from "../lifecycle/diff.ts";
import { compareSnapshots } from "../lifecycle/snapshot.ts";
import type { UnitChange } from "../model/change.ts";
import type { Run } from "./run.ts";

/** The same changes with their secrets in clear. The state holds none, so the old side is read from the real thing. */
export function revealChanges(run: Run, { changes, prepared: units }: Diff): Promise<UnitChange[]> {
  return Promise.all(
    changes.map(async (change) => {
      const prepared = units.get(change.unit);
      if (!prepared || prepared.metadata.engine === "kubernetes") return change;
      const handler = await run.lifecycle.handlerFor(prepared.metadata);
      const context = run.lifecycle.context(run.address(change.unit), prepared.key, { reveal: true }, prepared.cluster);
      const wanted = await handler.renderSnapshot(prepared.unit, undefined, context);
      const live = (await handler.findExisting(prepared.unit, context))?.snapshot;
      const clear = new Map(compareSnapshots(live ?? {}, wanted).map((entry) => [entry.name, entry]));
      const entries = change.entries.map((entry) => {
        const revealed = clear.get(entry.name);
        return revealed ? { ...entry, ...revealed, before: live ? revealed.before : entry.before } : entry;
      });
      return { ...change, entries };
    }),
  );
}
