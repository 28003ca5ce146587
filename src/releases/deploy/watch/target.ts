// What a wait is for, and what it has to work with.
import type { Policy } from "../../../helm/commands.ts";
import type { KubeEvent } from "../../../kube/events.ts";
import type { KubeObject } from "../../../kube/manifest.ts";
import type { NelmAnnotations } from "../../nelm/annotations.ts";
import type { Step, StepFailure } from "../steps.ts";
import type { PodLogs } from "./pod-logs.ts";
import type { Progress } from "./progress.ts";

/** What the trackers of one step share. */
export interface Watch {
  readonly step: Step;
  readonly policy: Policy;
  readonly progress: Progress;
  readonly logs: PodLogs;
  /** The workloads that have been applied so far. */
  readonly workloads: readonly KubeObject[];
  readonly signal: AbortSignal;
  /** A namespace's events, which are read once for all the trackers that ask at about the same time. */
  events(namespace: string, onlyWarnings: boolean): Promise<readonly KubeEvent[]>;
}

export interface Target {
  /** How messages name it. */
  readonly key: string;
  /** The object as the server answered its write, or a way to find one that is not the release's. */
  readonly object: KubeObject | (() => Promise<KubeObject | undefined>);
  readonly nelm: NelmAnnotations;
  /** When it was applied, by the cluster's clock. */
  readonly sinceMs: number;
  readonly isRetry?: boolean;
  readonly mayRetry?: boolean;
  /** Helm waits for a hook too, and times that wait. */
  readonly role: "changed" | "unchanged" | "hook" | "external";
  /** Says why it can never become ready, if that is so. */
  findDeadlock?(): Promise<StepFailure | undefined>;
}
