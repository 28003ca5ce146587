import { fromPlain } from "../../core/data.ts";
import { messageOf, SpecwaveError } from "../../core/errors.ts";
import { type Task, titleOf } from "../load/model.ts";
import { FREE_FORM } from "../module/define.ts";
import type { Batch } from "./batch.ts";
import { linkFor } from "./invoke.ts";
import { TaskSecrets } from "./secrets.ts";

type Hosts = readonly string[];

/** For these, the first host's `when` decides for all. */
const FOR_ALL = ["clear_facts", "clear_host_errors", "end_batch", "end_play", "refresh_inventory"];
export const META_ACTIONS = [...FOR_ALL, "end_host", "end_role", "flush_handlers", "noop", "reset_connection"];

/** Runs a `meta` task, which counts in no recap. It gives the hosts that have not failed. */
export async function runMeta(batch: Batch, task: Task, hosts: Hosts, isRescuable: boolean): Promise<Hosts> {
  const { run, play } = batch;
  const { context, at } = task;
  const action = String(task.args.get(FREE_FORM));
  if (!META_ACTIONS.includes(action)) throw new SpecwaveError({ at, message: `there is no meta action "${action}"` });
  const lost = new Set<string>();
  const due = (FOR_ALL.includes(action) ? hosts.slice(0, 1) : hosts).filter((host) => {
    try {
      return !run.evaluator({ play, context, host }).firstFalse(context.when);
    } catch (error) {
      if (!(error instanceof SpecwaveError)) throw error;
      const msg = new TaskSecrets().mask(messageOf(error));
      const heading = { title: titleOf(task), at, isHandler: context.isHandler };
      run.observer.report({
        task: heading,
        host,
        status: "failed",
        diffs: [],
        seconds: 0,
        message: () => msg,
        json: () => JSON.stringify({ msg }),
      });
      batch.fail(host, task, fromPlain({ failed: true }), isRescuable);
      lost.add(host);
      return false;
    }
  });
  if (due.length > 0) {
    if (action === "flush_handlers") {
      if (context.isHandler) throw new SpecwaveError({ at, message: "a handler cannot flush handlers" });
      const passed = new Set(await batch.flush(due, isRescuable));
      for (const host of due) if (!passed.has(host)) lost.add(host);
    } else await act(action, batch, task, due);
  }
  return hosts.filter((host) => !lost.has(host));
}

async function act(action: string, batch: Batch, { context, at }: Task, due: Hosts): Promise<void> {
  const { run, play } = batch;
  if (action === "refresh_inventory") run.variables.replaceInventory(await run.reloadInventory());
  batch.endsPlay ||= action === "end_play";
  for (const host of FOR_ALL.includes(action) ? batch.hosts : due) {
    if (action === "end_host" || action === "end_batch" || action === "end_play") batch.ended.add(host);
    else if (action === "clear_facts") run.variables.setFacts(host, undefined, play.folder);
    else if (action === "reset_connection")
      linkFor({ run, evaluator: run.evaluator({ play, context, host }) }).disconnect();
    else if (action === "end_role") {
      if (!context.role) throw new SpecwaveError({ at, message: "end_role can stand only in a role" });
      batch.leaving.set(host, context.role);
    }
  }
  if (action === "clear_host_errors") {
    // Such a host is back for the next play.
    for (const host of batch.hosts) if (run.failed.has(host)) batch.ended.add(host);
    for (const host of batch.about.allHosts) for (const out of [run.failed, run.unreachable]) out.delete(host);
  }
}
