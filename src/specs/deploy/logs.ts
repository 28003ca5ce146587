// `specwave logs`: each host's journal.
import { throwIfAny } from "../../core/errors.ts";
import { maskOutput } from "../../hosts/host.ts";
import { printJournal } from "../../hosts/journal.ts";
import type { HandlerContext, LogQuery } from "../../model/handler.ts";
import { allUnitsOf } from "./deployment.ts";
import { isInLimit, onEach, summarize } from "./reach.ts";
import { readRecord, readRevision } from "./record.ts";
import { locate } from "./rename.ts";
import { ServiceHost } from "./service-host.ts";
import { factsOf, hostsOf, type ServiceState } from "./state.ts";

async function readLogs(host: ServiceHost, query: LogQuery): Promise<void> {
  const record = await readRecord(host);
  if (!record) throw host.error("it has no record of the service");
  // Reading a revision has its secrets masked, and an old line may hold one that has been replaced since.
  const revisions = await Promise.all(record.revisions.map(({ number }) => readRevision(host, number)));
  const units = [...new Set(revisions.flatMap(allUnitsOf))];
  if (units.length === 0) throw host.error("the service has no unit, and so no journal");
  const onLine = (line: string): void => query.onLine(host.name, maskOutput(line));
  const code = await host.stream(printJournal(units, query), { onLine });
  if (code !== 0) throw host.error(`cannot read its journal (exit ${code})`);
}

/** One host's trouble does not hide the others' lines. */
export async function logs(state: ServiceState, query: LogQuery, context: HandlerContext): Promise<void> {
  const hosts = hostsOf(state).filter((host) => host.has === "service" && isInLimit(host, context));
  const problems = await onEach(hosts, async (known) => {
    try {
      await readLogs(await locate(new ServiceHost(known, factsOf(state), context)), query);
    } catch (error) {
      if (context.signal.aborted) return;
      if (query.follow) context.note(summarize(error));
      throw error;
    }
  });
  throwIfAny(problems);
}
