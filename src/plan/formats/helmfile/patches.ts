// A release's `jsonPatches` and `strategicMergePatches`, as helmfile handed them to Kustomize.
import { type DataMap, fromPlain } from "../../../core/data.ts";
import { messageOf, SpecwaveError } from "../../../core/errors.ts";
import type { Json, MarkedJson, Path } from "../../../core/secret.ts";
import { parseDocuments } from "../../../kube/manifest.ts";
import { planPatches } from "../../../releases/build/patches.ts";
import type { Secrecy } from "./secrecy.ts";
import { type Found, readSources, withMarks } from "./values.ts";

const TARGET_FIELDS = ["group", "version", "kind", "name", "namespace"];

export function patchesFor({ state, release, call, at }: Found, secrecy: Secrecy): MarkedJson | undefined {
  const refuse = (what: string): never => {
    throw new SpecwaveError({ at, message: `release ${release.name}: ${what}` });
  };
  const read = (path: string): Json[] => {
    try {
      return parseDocuments(call.patchFiles.get(path) ?? "", "one of its patches");
    } catch (error) {
      return refuse(messageOf(error));
    }
  };
  const [kustomization] = read("kustomization.yaml") as {
    patches?: { path: string; target?: Record<string, string> }[];
  }[];
  const isAsked = [release.jsonPatches, release.strategicMergePatches].some(
    (list) => Array.isArray(list) && list.length > 0,
  );
  if (isAsked && !kustomization) refuse("its patches could not be read from this version of helmfile");
  const entries = (kustomization?.patches ?? []).flatMap(({ path, target }) => {
    const unknown = Object.keys(target ?? {}).find((field) => !TARGET_FIELDS.includes(field));
    if (unknown) refuse(`${unknown} in the target of a patch is not supported`);
    // Kustomize lets a target match nothing. But a patch never sees a chart's crds/, and must not miss those in silence.
    const optional = target !== undefined && target.kind !== "CustomResourceDefinition";
    return read(path).flatMap((patch) =>
      patch === null ? [] : (fromPlain({ target, patch, optional, order: "kustomize" }) as DataMap),
    );
  });
  const patches = planPatches(entries, () => at);
  const listed = [release.jsonPatches ?? [], release.strategicMergePatches ?? []].flat() as Json[];
  const { hasReferences } = readSources(state, { ...release, values: listed }, secrecy);
  const isNaming = (path: Path): boolean =>
    path[2] !== "patch" || /^(op|path|from|kind|apiVersion|name|\$patch)$/.test(String(path.at(-1)));
  return patches && withMarks(patches, (text, path) => !isNaming(path) && secrecy.isSecret(text, hasReferences));
}
