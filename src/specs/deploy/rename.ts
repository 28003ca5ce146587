// A rename is an ordinary rollout under the former name's record, in which the old unit is one that the service no
// longer wants. The record moves only at the end, so that until then either name can carry on or undo it.

import { parseReport, sh } from "../../hosts/script.ts";
import type { HandlerContext } from "../../model/handler.ts";
import { audit, readHost } from "./audit.ts";
import { change, type HostTarget } from "./converge.ts";
import { folderOf, parseRecord, readRecord, recordPath, recordsIn, reportRecords, storeRecord } from "./record.ts";
import { ServiceHost } from "./service-host.ts";
import { isOurStamp } from "./state.ts";

/** Gives the host with its record under the former name, if that is where this stack has it. */
export async function locate(host: ServiceHost): Promise<ServiceHost> {
  const { name, renamedFrom } = host.facts;
  if (renamedFrom === undefined) return host;
  const records = recordsIn(parseReport(await host.run("read its record", reportRecords([name, renamedFrom]))));
  if (records.has(name)) return host;
  const under = (owner: string): ServiceHost =>
    new ServiceHost(host, host.facts, host.context, { service: renamedFrom, owner });
  const owner = parseRecord(under(""), records.get(renamedFrom))?.owner;
  return owner && isOurStamp(owner, host.context) ? under(owner) : host;
}

/** What a person should know before a host is handed over. */
export async function renameNotes({ host, deployment }: HostTarget, context: HandlerContext): Promise<string[]> {
  if (!host.isRenaming) return [];
  const { changes, deployment: old } = audit(await readHost(host), host, context);
  const [before, after] = [old, deployment].map(({ account }) =>
    account ? `${account.user}:${account.group}` : "root",
  );
  const warning = `its account changes from ${before} to ${after}, but its data keeps its owner; to keep the account, set security.owner`;
  const lost = changes.map(({ text }) => `${host.name}: ${text}, which the rename does not carry over`);
  return before === after ? lost : [warning, ...lost];
}

/** Moves the record, and with it the history, to the new name. */
export async function finishRename(host: ServiceHost): Promise<void> {
  if (!host.isRenaming) return;
  const { name } = host.facts;
  await host.step("rename", async () => {
    const record = await readRecord(host);
    if (!record) throw host.error("its record is gone");
    const script = sh`[ -e ${recordPath(name)} ] || rm -rf -- ${folderOf(name)}
      mv -T -- ${folderOf(host.service)} ${folderOf(name)}`;
    await change(host, "move its record", script, storeRecord(name, { ...record, owner: host.context.owner }, record));
  });
}
