import { MASK } from "../../../core/secret.ts";
import { maskerOf } from "../../../helm/quoted-secrets.ts";
import type { KubeObject } from "../../../kube/manifest.ts";
import { tryObject } from "../../../kube/objects.ts";
import { referencesOf } from "../../../kube/pod-spec.ts";
import type { Scrubber } from "../scrub.ts";
import type { Step } from "../steps.ts";

/** Gives, for a pod, what masks the lines of its log. */
export function logMasker(
  step: Pick<Step, "connection" | "scrubber">,
  objects: () => readonly KubeObject[],
): (pod: KubeObject) => Promise<Scrubber> {
  return async (pod) => {
    const { namespace = "" } = pod.metadata;
    const names = new Set(referencesOf(pod).flatMap(({ kind, name }) => (kind === "Secret" ? name : [])));
    const used = [...names].map((name) =>
      tryObject(step.connection, { apiVersion: "v1", kind: "Secret", metadata: { name, namespace } }),
    );
    const secrets = (await Promise.allSettled(used)).map((each) => (each.status === "fulfilled" ? each.value : null));
    if (secrets.includes(null)) return () => `${MASK} (the pod uses a Secret that could not be read to mask it)`;
    const mask = maskerOf([...objects(), ...secrets.flatMap((secret) => secret ?? [])]);
    const scrub = await step.scrubber();
    return (line) => scrub(mask(line));
  };
}
