// Each of nelm's annotations has nelm's effect, or is refused here.

import { type Problem, throwIfAny } from "../../core/errors.ts";
import { redact } from "../../core/redact.ts";
import { hookEvents, type KubeObject, type ManifestObject, objectKey } from "../../kube/manifest.ts";
import { NELM_ANNOTATION, NelmAnnotations, type NelmPolicy } from "./annotations.ts";
import { faultOf, misfitsOf } from "./faults.ts";
import { hookOrder } from "./hooks.ts";
import { findCycle, matchesOf, type Order, tryOrder } from "./order.ts";

const TURN_OFF = "to deploy the chart as plain Helm would, set werfAnnotations: false on the release";

/** Pre hooks come first, then the release's own objects, and then any other hook. */
function stageOf(object: KubeObject): number {
  const events = hookEvents(object);
  if (events.length === 0) return object.kind === "CustomResourceDefinition" ? 0 : 1;
  return events.some((event) => event.startsWith("pre-")) ? 0 : 2;
}

export interface Checked {
  readonly objects: readonly ManifestObject[];
  readonly namespace: string;
  holdsData(object: KubeObject): boolean;
}

/** Throws what cannot be honoured. It gives notes on dependencies that name nothing, which nelm too lets pass. */
export async function checkAnnotations(
  { objects, namespace, holdsData }: Checked,
  policy: NelmPolicy,
): Promise<string[]> {
  if (policy.werfAnnotations === false) return [];
  const keyOf = (object: KubeObject): string => redact(objectKey(object, namespace));
  const problems: Problem[] = [];
  for (const object of objects) {
    const { body, role } = object;
    const own = Object.entries(body.metadata.annotations ?? {}).filter(([key]) => NELM_ANNOTATION.test(key));
    const faults = await Promise.all(own.map(([key, value]) => faultOf(key, String(value ?? ""), role)));
    for (const [text, remedy] of [
      ...faults.filter((each) => each !== undefined),
      ...misfitsOf(object, holdsData(body)),
    ])
      problems.push({ message: `${keyOf(body)}: ${redact(text)}`, notes: remedy ? [remedy] : [], hint: TURN_OFF });
  }
  throwIfAny(problems);

  const inRole = (wanted: string): KubeObject[] => objects.flatMap(({ body, role }) => (role === wanted ? body : []));
  const orders: (Order | undefined)[] = [
    tryOrder(inRole("object"), namespace, policy),
    hookOrder(inRole("hook"), namespace, policy),
  ];
  const cycles = orders.map((order) => (order ? findCycle(order) : [])).filter((cycle) => cycle.length > 0);
  throwIfAny(
    cycles.map((cycle) => ({
      message: `these objects wait for each other: ${cycle.map(keyOf).join(" -> ")}`,
      hint: "change werf.io/weight or werf.io/deploy-dependency-* of one; a pod also waits for the objects that it names",
    })),
  );
  const all = objects.map(({ body }) => body);
  const isInTime = (object: KubeObject) => (other: KubeObject) => stageOf(other) <= stageOf(object);
  return all.flatMap((object) =>
    new NelmAnnotations(object, policy).dependencies
      .filter((each) => !matchesOf(each, all, namespace).some(isInTime(object)))
      .map(({ annotation }) =>
        redact(`${keyOf(object)}: ${annotation} names no object of this or an earlier stage, so nothing is awaited`),
      ),
  );
}
