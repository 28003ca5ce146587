// `specwave logs`: each host's journal.
import { throwIfAny } from "../../core/errors.ts";
import { maskOutput } from "../../hosts/host.ts";
import { printJournal } from "../../hosts/journal.ts";
import { parseReport, report, type Script, sh } from "../../hosts/script.ts";
import type { HandlerContext, LogQuery } from "../../model/handler.ts";
import { allUnitsOf } from "./deployment.ts";
import { isInLimit, onEach, summarize } from "./reach.ts";
import { claimed, type HostRecord, isClaimedByAnother, readRecord, readRevision } from "./record.ts";
import { locate } from "./rename.ts";
import { ServiceHost } from "./service-host.ts";
import { factsOf, hostsOf, type ServiceState } from "./state.ts";

/** Another service may have taken a name that this one had. Its secrets are not known here, and would not be masked. */
async function withoutTaken(host: ServiceHost, { claims }: HostRecord, units: readonly string[]): Promise<string[]> {
  const own = [...claimed("unit", claims), ...claimed("job", claims)];
  const ask = (unit: string): Script =>
    sh`if ${isClaimedByAnother(host.service, `unit:${unit}`)} || ${isClaimedByAnother(host.service, `job:${unit}`)}; then
      ${report(unit, sh`true`)}
    fi`;
  const questions = units.filter((unit) => !own.includes(unit)).map(ask);
  const taken = parseReport(questions.length > 0 ? await host.run("read its records", sh`${questions}`) : "");
  return units.filter((unit) => !taken.has(unit));
}

async function readLogs(host: ServiceHost, query: LogQuery): Promise<void> {
  const record = await readRecord(host);
  if (!record) throw host.error("it has no record of the service");
  // Reading a revision has its secrets masked, and an old line may hold one that has been replaced since.
  const revisions = await Promise.all(record.revisions.map(({ number }) => readRevision(host, number)));
  const units = await withoutTaken(host, record, [...new Set(revisions.flatMap(allUnitsOf))]);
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
