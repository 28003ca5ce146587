import { SpecwaveError } from "../core/errors.ts";
import { tryParseDuration } from "../core/fields.ts";
import { nameOf } from "../lifecycle/record.ts";
import type { LogQuery } from "../model/handler.ts";
import { findDeployed, findHosts, openHandler, type StateRequest, withState } from "./deployed.ts";

export interface LogsRequest extends Omit<StateRequest, "limit">, Pick<LogQuery, "onLine"> {
  readonly name: string;
  /** An Ansible host pattern. */
  readonly limit?: string;
  readonly follow?: boolean;
  /** A duration such as `1h`. */
  readonly since?: string;
  readonly lines?: number;
}

const LINES_BY_DEFAULT = 100;

function secondsOf(since: string): number {
  const seconds = tryParseDuration(since.replace(/^(\d+)d/, (_, days) => `${days * 24}h`));
  if (seconds) return seconds;
  throw new SpecwaveError(`--since takes a duration such as 90s, 1h or 2d, not "${since}"`);
}

/** It takes no lock. Ctrl-C is how following ends, so it is no failure. */
export function logs({ limit, follow = false, since, lines, onLine, ...request }: LogsRequest): Promise<void> {
  const sinceSeconds = since === undefined ? undefined : secondsOf(since);
  const query = { follow, sinceSeconds, lines: lines ?? (sinceSeconds ? undefined : LINES_BY_DEFAULT), onLine };
  return withState(request, async (run, state) => {
    const { deployed } = findDeployed(state, request.name);
    const { handler, context } = await openHandler(run, deployed, {
      limit: await findHosts(run, deployed, limit, request),
    });
    const read = handler.logs;
    if (!read) throw new SpecwaveError(`${nameOf(deployed)} has no logs that specwave can read`);
    await run.interruption.during(() => read(deployed.state, query, context, deployed.applied ?? deployed.snapshot), {
      isQuiet: true,
    });
  });
}
