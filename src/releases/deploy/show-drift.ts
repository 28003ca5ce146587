// Writes what was changed by hand into a snapshot.
import { isDeepStrictEqual } from "node:util";
import type { Json, Path } from "../../core/secret.ts";
import { isMap, type KubeObject, objectKey, valueAt } from "../../kube/manifest.ts";
import type { Snapshot } from "../../model/handler.ts";
import { entryText, fromEntries, hasMaskedName, pairObjects } from "../preview/entries.ts";
import { counterpart, type LikeOptions, maskLike } from "../preview/mask.ts";
import { type Compared, hasDrift, type Survey } from "./drift.ts";

/** `shown` with only the drifted fields changed, each masked as `shown` would have it. */
function showDrift({ written, live, actual }: Compared, shown: KubeObject, options: LikeOptions): KubeObject {
  type Node = Json | undefined;
  const overlay = (is: Node, should: Node, snapshot: Node, path: Path): Node => {
    if (isDeepStrictEqual(is, should)) return snapshot;
    if (is === undefined) return undefined;
    if (Array.isArray(is) && Array.isArray(should)) {
      return is.map((item, index) => {
        const twin = should.find((each) => isDeepStrictEqual(each, item)) ?? counterpart(item, index, should);
        const isNew = twin === undefined || valueAt(item, "name") !== valueAt(twin, "name");
        const [from, seen] = isNew ? [] : [twin, valueAt(snapshot, should.indexOf(twin))];
        return overlay(item, from, seen, [...path, index]) ?? overlay(item, undefined, undefined, path) ?? null;
      });
    }
    if (!isMap(is) || !isMap(should))
      return maskLike(written, { node: is, shown: snapshot, path }, { ...options, exact: true, twin: live });
    const keys = new Set([is, should, snapshot].flatMap((map) => (isMap(map) ? Object.keys(map) : [])));
    const entries = [...keys].flatMap((key) => {
      const isHidden = valueAt(snapshot, options.hide(key)) !== undefined;
      const isUnknown = valueAt(should, key) === undefined && valueAt(snapshot, key) === undefined;
      const name = isHidden || (isUnknown && options.guarded && !options.isPublic(key)) ? options.hide(key) : key;
      // The snapshot's own masked keys are reached through the keys that they stand for.
      if (is[key] === undefined && should[key] === undefined && /\[secret/.test(key)) return [];
      return [[name, overlay(is[key], should[key], valueAt(snapshot, name), [...path, key])]];
    });
    return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
  };
  return overlay(actual, written, shown, []) as KubeObject;
}

/** A revision's objects, and what has become of them. */
export interface Surveyed {
  readonly objects: readonly KubeObject[];
  readonly found: Survey;
  readonly namespace: string;
}

/** `snapshot` shows the revision's objects as they were applied. */
export function withDrift(snapshot: Snapshot, { objects, found, namespace }: Surveyed, options: LikeOptions): Snapshot {
  if (!hasDrift(found)) return snapshot;
  const entries = Object.entries(snapshot).filter(([key]) => !key.startsWith("("));
  const written = objects.map((body) => ({ body, role: "object" as const }));
  const twins = pairObjects(written, fromEntries(Object.fromEntries(entries)), hasMaskedName);
  const twinOf = (object: KubeObject): (typeof twins)[number] =>
    twins[objects.findLastIndex((each) => objectKey(each, namespace) === objectKey(object, namespace))];
  const live = { ...snapshot };
  for (const twin of found.deleted.flatMap((object) => twinOf(object) ?? [])) delete live[twin.key];
  for (const compared of found.changed) {
    const twin = twinOf(compared.written);
    if (!twin) continue;
    const text = entryText(showDrift(compared, twin.body, options));
    live[twin.key] = text === snapshot[twin.key] ? `${text}changedByHand: true\n` : text;
  }
  return live;
}
