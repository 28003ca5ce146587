import type { Json, JsonObject, MarkedJson, MarkedText, Path } from "../core/secret.ts";
import type { Labels, Unit } from "./unit.ts";

/** Paths are relative to the project root. */
export interface PlannedRepository {
  readonly url: string;
  readonly username?: string;
  readonly password?: MarkedText;
  readonly insecureSkipTLSVerify?: boolean;
  readonly passCredentials?: boolean;
  readonly caFile?: string;
  readonly certFile?: string;
  readonly keyFile?: string;
  readonly skipUpdate?: boolean;
  readonly requestTimeoutSeconds?: number;
  readonly provenanceStrategy?: "never" | "if-possible" | "always" | "later";
  readonly provenanceKeyring?: string;
}

/** A folder or archive, relative to the project root. `digest` covers the files that Helm would load. */
export interface LocalChart {
  readonly source: "local";
  readonly path: string;
  readonly digest: string;
  /** The stack's repositories by alias, for the chart's dependencies. */
  readonly repositories: Readonly<Record<string, PlannedRepository>>;
}

/** `name` is the chart's name in a classic repository, or its whole `oci://` or `oci+http://` address. */
export interface RemoteChart {
  readonly source: "repository" | "oci";
  readonly name: string;
  /** A version or a range. */
  readonly version?: string;
  readonly repository?: PlannedRepository;
  /** From `specwave.lock`: the digest that the archive must have, and the version as the stack has it. */
  readonly locked?: { readonly sha256: string; readonly wanted?: string };
}

/** What `build --download-charts` put in the plan folder. */
export interface DownloadedChart {
  /** Relative to the plan folder. */
  readonly file: string;
  readonly version: string;
  readonly sha256: string;
}

export type PlannedChart = (LocalChart | RemoteChart) & { readonly downloaded?: DownloadedChart };

/** A store or a values source, rendered and decrypted. */
export interface PlannedSource {
  readonly name: string;
  readonly content: MarkedText;
}

/** A field that others may change. `path` is a JSONPath or a JSON pointer, and without a `name` every object of the kind counts. */
export interface IgnoredField {
  readonly kind: string;
  readonly name?: string;
  readonly path: string;
}

/** The file of a chart that holds nelm's encrypted values. */
export const SECRET_VALUES = "secret-values.yaml";

/** Each field of `target` is a regular expression for the whole text. A list is a JSON patch, and a map a strategic merge. */
export interface PlannedPatch {
  readonly target: Readonly<Partial<Record<"group" | "version" | "kind" | "name" | "namespace", string>>>;
  readonly patch: JsonObject | Json[];
  /** It need not match any object. */
  readonly optional?: boolean;
  /** A helmfile's patch orders a merged list as Kustomize does. */
  readonly order?: "kustomize";
}

/** A command that a helmfile runs on this machine around a release's change. */
export interface SyncHook {
  readonly event: "presync" | "postsync";
  readonly command: readonly MarkedText[];
  /** What runs in its place when the change has failed, if that differs. */
  readonly afterFailure?: readonly MarkedText[];
  /** Relative to the project root. */
  readonly dir: string;
  readonly showLogs: boolean;
}

export interface PlannedRelease extends Unit {
  readonly kind: "release";
  readonly name: string;
  /** Unset parts of the identity come from the kubeconfig when applying. */
  readonly namespaceName?: string;
  readonly context?: string;
  readonly chart: PlannedChart;
  readonly annotations: Labels;
  readonly stores: readonly PlannedSource[];
  readonly valueFiles: readonly PlannedSource[];
  /** `valueFiles` merged, with `sets` over them: all that the chart gets. */
  readonly values: MarkedJson;
  /** Integers that came from `sets`. A chart sees them as int64, as with `--set`. One past 2^53 is kept as its digits. */
  readonly integers: readonly Path[];
  readonly namespace: {
    readonly create: boolean;
    readonly delete: boolean;
    readonly labels: Labels;
    readonly annotations: Labels;
  };
  readonly timeoutSeconds?: number;
  readonly autoRollback: boolean;
  readonly forceAdoption: boolean;
  readonly removeManualChanges: boolean;
  /** These two are unset unless the stack asks for them, so that they change no digest of an earlier specwave. */
  readonly ignoreDrift?: readonly IgnoredField[];
  readonly recreate?: true;
  /** So are these, unless they differ from their defaults. */
  readonly wait?: false;
  readonly waitForJobs?: false;
  readonly failFast?: false;
  readonly werfAnnotations?: false;
  /** Its `list` holds each `PlannedPatch`. */
  readonly patches?: MarkedJson;
  /** A program and its arguments. */
  readonly postRenderer?: readonly string[];
  /** Only a helmfile asks for these. `localLabels` keeps the labels off Helm's records. */
  readonly syncHooks?: readonly SyncHook[];
  readonly cleanupOnFail?: true;
  readonly skipSchemaValidation?: true;
  readonly localLabels?: true;
  readonly installCRDs: boolean;
  readonly deletePropagation: "Foreground" | "Background" | "Orphan";
  readonly historyLimit: number;
  /** A password in it is marked. */
  readonly driverURL: MarkedText;
  readonly protect: boolean;
  readonly adopt: boolean;
  readonly engine: "helm" | "kubernetes";
}
