import type { Reply } from "../../../helm/gate.ts";
import type { KubeObject } from "../../../kube/manifest.ts";

/** An object as the server answered its write, and when that was by the server's clock. */
export interface Applied {
  readonly object: KubeObject;
  readonly sinceMs: number;
}

/** The answer's time is later than the write, and both it and a pod's age are in whole seconds. */
const SLACK_MS = 1000;

/** `undefined` for a write that was refused. */
export function appliedOf({ status, headers, body }: Reply): Applied | undefined {
  if (status >= 300) return undefined;
  return { object: JSON.parse(body.toString()), sinceMs: (Date.parse(headers?.date ?? "") || Date.now()) - SLACK_MS };
}
