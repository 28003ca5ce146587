import { compareViews } from "../core/line-diff.ts";
import type { UnitChange } from "../lifecycle/changes.ts";
import { handlerFor } from "../lifecycle/handlers.ts";
import type { Preview } from "./diff.ts";
import type { Session } from "./run.ts";

/** The same changes with their secrets in clear. The state holds none, so the old side is read from the real thing. */
export function revealChanges(session: Session, { changes, findings }: Preview): Promise<UnitChange[]> {
  return Promise.all(
    changes.map(async (change) => {
      const prepared = findings.prepared.get(change.unit);
      if (!prepared || prepared.facts.engine === "kubernetes") return change;
      const handler = await handlerFor(prepared.facts);
      const context = session.lifecycle.context(session.address(change.unit), prepared.key, { reveal: true });
      const wanted = await handler.describe(prepared.unit, undefined, context);
      const live = (await handler.discover(prepared.unit, context))?.view;
      const clear = new Map(compareViews(live ?? {}, wanted).map((entry) => [entry.name, entry]));
      const entries = change.entries.map((entry) => {
        const revealed = clear.get(entry.name);
        return revealed ? { ...revealed, before: live ? revealed.before : entry.before } : entry;
      });
      return { ...change, entries };
    }),
  );
}
