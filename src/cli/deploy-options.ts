import type { OptionSpec } from "./command.ts";
import {
  JSON_OPTION,
  RENDER_OPTIONS,
  type RenderOptions,
  SAVE_OPTIONS,
  type SavePlanOptions,
  SELECTOR_OPTION,
  SET_OPTION,
  type SelectOptions,
  type SetOptions,
  STACK_OPTIONS,
  type StackOptions,
} from "./options.ts";

// The options of the commands that drive Pulumi.

export interface RunOptions extends StackOptions, SelectOptions {
  readonly plan?: string;
  readonly output?: string;
  readonly includeNeeds?: boolean;
  readonly concurrency?: number;
  readonly skipUnreachable?: boolean;
  readonly json?: boolean;
}
export const RUN_OPTIONS: readonly OptionSpec[] = [
  ...STACK_OPTIONS,
  SELECTOR_OPTION,
  { flags: "--include-needs", description: "add what the selection needs; for down, what needs it" },
  { flags: "--plan <dir>", description: "use this saved plan", complete: "folder" },
  { flags: "--output <dir>", description: "nelmwave's name for --plan", complete: "folder" },
  { flags: "--concurrency <count>", description: "units worked on at once (default: no limit)", minimum: 0 },
  { flags: "--skip-unreachable", description: "leave hosts that cannot be reached pending" },
  JSON_OPTION,
];

export interface PreviewOptions extends RunOptions, RenderOptions, SetOptions, SavePlanOptions {
  readonly build?: boolean;
  readonly refresh?: boolean;
  readonly allowOlder?: boolean;
  readonly adopt?: boolean;
  readonly prune?: boolean;
  readonly limit?: string;
  readonly diffContextLines: number;
  readonly verboseDiffs: boolean;
  readonly showVerboseCrdDiffs?: boolean;
  readonly showInsignificantDiffs?: boolean;
  readonly showSensitiveDiffs?: boolean;
}
export const DIFF_CONTEXT_OPTION: OptionSpec = {
  flags: "--diff-context-lines <count>",
  description: "lines around each change",
  minimum: 0,
  default: "3",
};
export const PREVIEW_OPTIONS: readonly OptionSpec[] = [
  ...RUN_OPTIONS,
  { flags: "--build", description: "build and save the plan first" },
  ...SAVE_OPTIONS.filter(({ flags }) => !flags.startsWith("--output")),
  { flags: "--refresh", description: "compare with the cluster and the hosts, which is the default" },
  { flags: "--no-refresh", description: "compare with the state alone" },
  { flags: "--allow-older", description: "deploy although a newer commit is deployed" },
  { flags: "--adopt", description: "take over what something else deployed, though it differs" },
  {
    flags: "--prune",
    description: "consent to removals and deleted data under --yes; drop keys that were added by hand",
  },
  { flags: "--limit <pattern>", description: "roll out to these hosts only; the rest stay pending" },
  DIFF_CONTEXT_OPTION,
  { flags: "--no-verbose-diffs", description: "only name what is created or removed" },
  { flags: "--show-verbose-crd-diffs", description: "print the whole of a CRD that is created or removed" },
  { flags: "--show-insignificant-diffs", description: "show changes to version labels" },
  { flags: "--show-sensitive-diffs", description: "print secrets in clear" },
  SET_OPTION,
  ...RENDER_OPTIONS,
];

export const LOGS_OPTION: OptionSpec = { flags: "--logs", description: "follow the logs of a release's new pods" };

export interface ConsentOptions {
  readonly yes?: boolean;
  readonly lockTimeout?: string;
}
export const YES_OPTION: OptionSpec = { flags: "-y, --yes", description: "do not ask" };
export const LOCK_OPTION: OptionSpec = {
  flags: "--lock-timeout <duration>",
  description: "how long to wait for another run's lock, such as 5m",
};
export const CONSENT_OPTIONS: readonly OptionSpec[] = [YES_OPTION, LOCK_OPTION];

export interface MetricsOptions extends StackOptions {
  readonly metrics?: string;
}
export const METRICS_OPTION: OptionSpec = {
  flags: "--metrics <file>",
  description: "write the run's outcome and timings in Prometheus's text format",
  complete: "file",
};
