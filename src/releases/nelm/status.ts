// How nelm reads the status of a custom resource. Helm knows only the conditions that Kubernetes recommends.
import type { Json } from "../../core/secret.ts";
import { conditionOf, joinFields, type KubeObject, valueAt } from "../../kube/manifest.ts";
import type { Lack } from "../../kube/readiness.ts";

/** A field of `status` by its dotted path, or a condition by its type, which starts with a capital. */
interface Rule {
  readonly field: string;
  readonly ready: string;
  readonly pending?: string;
  readonly failed?: string;
}

const condition = (field: string): Rule => ({ field, ready: "true", pending: "false unknown" });

/** With one of these, any value that is not `ready` or `failed` is pending, and so is no value. */
const KNOWN_KINDS: Readonly<Record<string, Rule>> = {
  "acid.zalan.do/postgresql": {
    field: ".PostgresClusterStatus",
    ready: "running",
    failed: "createfailed updatefailed deletefailed",
  },
  "external-secrets.io/ExternalSecret": { field: "Ready", ready: "true", failed: "false" },
  "bitnami.com/SealedSecret": condition("Synced"),
  "kyverno.io/Policy": condition("Ready"),
  "kyverno.io/ClusterPolicy": condition("Ready"),
  "argoproj.io/Application": { field: ".health.status", ready: "healthy", failed: "degraded" },
  "argoproj.io/ApplicationSet": condition("ResourcesUpToDate"),
  "cert-manager.io/Certificate": condition("Ready"),
  "helm.toolkit.fluxcd.io/HelmRelease": condition("Ready"),
  "kustomize.toolkit.fluxcd.io/Kustomization": condition("Ready"),
  "monitoring.coreos.com/Prometheus": condition("Available"),
  "monitoring.coreos.com/Alertmanager": condition("Available"),
  "monitoring.coreos.com/ThanosRuler": condition("Available"),
  "longhorn.io/Volume": { field: ".state", ready: "attached detached" },
  "longhorn.io/Backup": { field: ".state", ready: "completed", failed: "error" },
};

const GOOD = `Ready Success Succeeded Complete Completed Finished Finalized Done Available Running Ok Active Live Healthy
  Started Initialized Approved`;
const PENDING = `creating updating waiting awaiting pending finishing starting readying inprogress progressing
  initialization initializing approving unknown`;
const BAD = "failure failed abort aborted terminated error errored rejection rejected";

const wordsOf = (list = ""): string[] => list.split(/\s+/);
const fields = (names: string, rule: Omit<Rule, "field">): Rule[] =>
  wordsOf(names).map((field) => ({ field, ...rule }));

/** The first of these whose field holds one of its words decides. */
const ANY_KIND: readonly Rule[] = [
  ...wordsOf(GOOD).map(condition),
  ...fields(".phase .currentPhase .state .currentState .status .currentStatus .health .currentHealth", {
    ready: GOOD.toLowerCase(),
    pending: PENDING,
    failed: BAD,
  }),
  ...fields(".state .currentState", { ready: "valid", pending: "invalid" }),
  ...fields(".health .currentHealth", { ready: "green", pending: "yellow red" }),
];

function read(live: KubeObject, { field }: Rule): Json | undefined {
  if (field.startsWith(".")) return valueAt(live, ...`status${field}`.split("."));
  return valueAt(conditionOf(live, field), "status");
}

function says(live: KubeObject, rule: Rule, ...lists: (string | undefined)[]): boolean {
  const value = read(live, rule);
  const word = typeof value === "string" ? value.toLowerCase().replace(/[ ._-]/g, "") : "";
  return word !== "" && lists.flatMap(wordsOf).includes(word);
}

export function customLackOf(live: KubeObject): Lack | undefined {
  const known = KNOWN_KINDS[`${live.apiVersion.split("/")[0]}/${live.kind}`];
  const rule = known ?? ANY_KIND.find((each) => says(live, each, each.ready, each.pending, each.failed));
  if (!rule) return undefined;
  const isField = rule.field.startsWith(".");
  const source = isField ? valueAt(live, "status") : conditionOf(live, rule.field);
  const observed = valueAt(source, "observedGeneration");
  if (typeof observed === "number" && observed !== live.metadata.generation)
    return { text: "its controller has not seen it yet" };
  if (says(live, rule, rule.ready)) return undefined;
  const state = `${isField ? `status${rule.field}` : `its condition ${rule.field}`} is ${read(live, rule) ?? "not set"}`;
  const text = [state, joinFields(source, "reason", "message")].filter(Boolean).join(": ");
  return { text, hasFailed: says(live, rule, rule.failed) };
}
