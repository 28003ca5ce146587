// One command's work on one stack. The provider is served from this process, so every step shares what was learnt.
import { SpecwaveError } from "../core/errors.ts";
import { tryParseDuration } from "../core/fields.ts";
import { Interruption } from "../core/interruption.ts";
import { log } from "../core/log.ts";
import { redact } from "../core/redact.ts";
import type { UnitAddress } from "../lifecycle/context.ts";
import { closeHandlers } from "../lifecycle/handlers.ts";
import { Lifecycle } from "../lifecycle/lifecycle.ts";
import type { HandlerContext, HandlerOptions } from "../model/handler.ts";
import type { Listener, RunEvent } from "../model/run.ts";
import { describeKey, type UnitKey } from "../model/unit.ts";
import type { Engine } from "../pulumi/engine/engine.ts";
import { waitingForLock } from "../pulumi/engine/lock.ts";
import type { Workspace } from "../pulumi/engine/workspace.ts";

export interface RunOptions extends Partial<HandlerOptions>, Partial<Pick<HandlerContext, "kube" | "vaultIds">> {
  readonly planDir?: string;
  readonly allowOlder?: boolean;
  readonly concurrency?: number;
  /** How long to wait for another run's lock, such as `5m`. */
  readonly lockTimeout?: string;
  /** Gets every step of the run. */
  readonly onEvent?: Listener;
}

export class Run implements Engine {
  readonly lifecycle: Lifecycle;
  readonly interruption = new Interruption();
  readonly concurrency?: number;
  private readonly warnings = new Set<string>();

  constructor(
    readonly workspace: Workspace,
    readonly options: RunOptions,
  ) {
    const {
      adopt = false,
      stateOnly,
      allowOlder,
      skipUnreachable = false,
      prune,
      limit,
      planDir,
      kube = {},
      vaultIds,
    } = options;
    this.concurrency = options.concurrency;
    this.lifecycle = new Lifecycle({
      root: workspace.root,
      planDir,
      kube,
      vaultIds,
      signal: this.interruption.signal,
      allowOlder,
      options: { adopt, refresh: false, stateOnly, skipUnreachable, prune, limit, logs: options.logs },
      note: (unit, message) => this.warn(`${describeKey(unit)}: ${message}`),
      event: (unit, event) => this.emit({ ...event, unit }),
    });
  }

  address(unit: UnitKey): UnitAddress {
    return { project: this.workspace.project, stack: this.workspace.stack, unit };
  }

  readonly emit = (event: RunEvent): void => {
    this.options.onEvent?.({ ...event, detail: event.detail && redact(event.detail) });
  };

  /** Each warning is given once. */
  readonly warn = (message: string): void => {
    if (!this.warnings.has(message)) log.warn(message);
    this.warnings.add(message);
  };
}

export function lockSeconds({ lockTimeout = "0" }: Pick<RunOptions, "lockTimeout">): number {
  const seconds = /^\d+$/.test(lockTimeout) ? Number(lockTimeout) : tryParseDuration(lockTimeout);
  if (seconds !== undefined) return seconds;
  throw new SpecwaveError(`--lock-timeout takes a duration such as 90s or 5m, not "${lockTimeout}"`);
}

/** Does `work`, and then closes its connections. If it meets another run's lock, it waits and starts afresh. */
export function withRun<Result>(
  workspace: Workspace,
  options: RunOptions,
  work: (run: Run, isFirstTry: boolean) => Promise<Result>,
): Promise<Result> {
  return waitingForLock(workspace, lockSeconds(options), (isFirstTry) =>
    work(new Run(workspace, options), isFirstTry).finally(closeHandlers),
  );
}
