import type { Data, DataMap } from "../../core/data.ts";
import { type Origin, problemsOf, SpecwaveError } from "../../core/errors.ts";
import { literally } from "../../core/regexp.ts";
import type { MarkedJson } from "../../core/secret.ts";
import { toMarkedJson } from "./sets.ts";

/** A merge patch without a `target` names its object itself. */
function withTarget(entry: DataMap): DataMap {
  if (entry.has("target")) return entry;
  const patch = entry.get("patch");
  const field = (node: Data | undefined, key: string): Data | undefined =>
    node instanceof Map ? node.get(key) : undefined;
  const metadata = field(patch, "metadata");
  // Knative has a Service too. Kubernetes' first kinds are in the group that has no name.
  const apiVersion = field(patch, "apiVersion");
  const group = typeof apiVersion === "string" ? apiVersion.replace(/\/?[^/]*$/, "") : undefined;
  const named = {
    group,
    kind: field(patch, "kind"),
    name: field(metadata, "name"),
    namespace: field(metadata, "namespace"),
  };
  if (typeof named.kind !== "string" || typeof named.name !== "string") {
    throw new SpecwaveError({
      message: "this patch does not say which object it is for",
      hint: "add target: { kind: …, name: … }",
    });
  }
  const target = Object.entries(named).flatMap(([key, text]) =>
    typeof text === "string" ? [[key, literally(text)] as const] : [],
  );
  return new Map([...entry, ["target", new Map<Data, Data>(target)]]);
}

/** `entries` are as a stack writes them, and have been checked. */
export function planPatches(entries: readonly DataMap[], locate: (index: number) => Origin): MarkedJson | undefined {
  if (entries.length === 0) return undefined;
  const list = entries.map((entry, index) => {
    try {
      return toMarkedJson(withTarget(entry));
    } catch (error) {
      throw new SpecwaveError(problemsOf(error).map((problem) => ({ ...problem, at: locate(index) })));
    }
  });
  return {
    json: { list: list.map(({ json }) => json) },
    secrets: list.flatMap(({ secrets }, index) => secrets.map((path) => ["list", index, ...path])),
  };
}
