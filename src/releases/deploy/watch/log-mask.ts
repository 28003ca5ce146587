// A program may print any secret that it was given, also one that no preview has seen: a password that the chart made
// up for this revision, or a Secret that someone else put in the cluster.
import { literally } from "../../../core/regexp.ts";
import { MASK } from "../../../core/secret.ts";
import { mapLeaves } from "../../../helm/values.ts";
import type { KubeObject } from "../../../kube/manifest.ts";
import { tryObject } from "../../../kube/objects.ts";
import { referencesOf } from "../../../kube/pods.ts";
import { hasSensitiveFields, sensitiveFields } from "../../preview/sensitive.ts";
import type { Scrubber } from "../scrub.ts";
import type { Step } from "../steps.ts";

/** Masking anything shorter would mostly hit innocent text. */
const SHORTEST = 4;

function hiddenTexts(object: KubeObject): string[] {
  const isSensitive = sensitiveFields(object);
  const texts: string[] = [];
  mapLeaves(object, (leaf, path) => {
    if (typeof leaf !== "string" || !isSensitive(path)) return leaf;
    const clear = object.kind === "Secret" && path[0] === "data" ? Buffer.from(leaf, "base64").toString() : leaf;
    // A Secret may hold a whole file of settings, of which a log quotes one value.
    const values = clear.split("\n").flatMap((line) => [line, /[:=]\s*["']?(.*?)["',;]*\s*$/.exec(line)?.[1] ?? ""]);
    const logins = [...clear.matchAll(/:\/\/[^\s:/]*:([^\s@]+)@/g)].map(([, password = ""]) => password);
    const encoded = [
      Buffer.from(clear).toString("base64"),
      encodeURIComponent(clear),
      JSON.stringify(clear).slice(1, -1),
    ];
    return texts.push(...[...values, ...logins, ...encoded].map((text) => text.trim()));
  });
  return texts.filter((text) => text.length >= SHORTEST);
}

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
    const all = [...objects().filter(hasSensitiveFields), ...secrets.flatMap((secret) => secret ?? [])];
    const hidden = [...new Set(all.flatMap(hiddenTexts))].sort((a, b) => b.length - a.length);
    const scrub = await step.scrubber();
    return (line) => {
      const found = hidden.filter((text) => line.includes(text));
      return scrub(found.length > 0 ? line.replace(new RegExp(found.map(literally).join("|"), "g"), MASK) : line);
    };
  };
}
