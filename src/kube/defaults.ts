// What the API server fills in or respells, which is never a change by hand.
import type { Json } from "../core/secret.ts";

/** The server credits a default to whoever wrote the object, so a record of who set a field cannot tell these apart. */
const DEFAULTS: Readonly<Record<string, readonly Json[]>> = {
  apiGroup: ["rbac.authorization.k8s.io"],
  apiVersion: ["v1"],
  defaultMode: [420],
  dnsPolicy: ["ClusterFirst"],
  failureThreshold: [3],
  imagePullPolicy: ["IfNotPresent"],
  internalTrafficPolicy: ["Cluster"],
  kind: ["PersistentVolumeClaim"],
  maxSurge: ["25%"],
  maxUnavailable: ["25%"],
  periodSeconds: [10],
  phase: ["Pending"],
  podManagementPolicy: ["OrderedReady"],
  progressDeadlineSeconds: [600],
  protocol: ["TCP"],
  restartPolicy: ["Always"],
  revisionHistoryLimit: [10],
  schedulerName: ["default-scheduler"],
  scheme: ["HTTP"],
  scope: ["*"],
  sessionAffinity: ["None"],
  successThreshold: [1],
  terminationGracePeriodSeconds: [30],
  terminationMessagePath: ["/dev/termination-log"],
  terminationMessagePolicy: ["File"],
  timeoutSeconds: [1],
  type: ["ClusterIP", "Opaque", "RollingUpdate"],
  volumeMode: ["Filesystem"],
};

export const isDefault = (field: string, value: Json): boolean =>
  Object.hasOwn(DEFAULTS, field) && DEFAULTS[field]?.includes(value) === true;

const QUANTITY = /^([-+]?[\d.]+(?:[eE][-+]?\d+)?)(?:([KMGTPE])i|([numkMGTPE]))?$/;

function tryParseQuantity(value: Json): number | undefined {
  const [, digits, binary, decimal] = QUANTITY.exec(String(value)) ?? [];
  if (digits === undefined) return undefined;
  if (binary) return Number(digits) * 1024 ** ("KMGTPE".indexOf(binary) + 1);
  return Number(digits) * 1000 ** ("num kMGTPE".indexOf(decimal ?? " ") - 3);
}

/** Whether two texts spell one quantity, as `0.5` and `500m` do. */
export function isSameQuantity(one: Json, other: Json): boolean {
  const [first, second] = [tryParseQuantity(one), tryParseQuantity(other)];
  return first !== undefined && first.toPrecision(14) === second?.toPrecision(14);
}
