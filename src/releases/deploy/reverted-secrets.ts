// Names the secrets that a rollback would give an earlier value.
import { redact } from "../../core/redact.ts";
import type { Json, Path } from "../../core/secret.ts";
import { manifestOf } from "../../helm/history.ts";
import { sensitiveFields } from "../../helm/sensitive.ts";
import type { ReleaseRecord } from "../../helm/storage/store.ts";
import { isMap, type ManifestObject, objectKey, valueAt } from "../../kube/manifest.ts";
import type { Snapshot } from "../../model/handler.ts";
import { hasMaskedName, pairObjects } from "../preview/entries.ts";
import { counterpart, type LikeOptions } from "../preview/mask.ts";
import { shownObjects } from "./recorded.ts";

type Node = Json | undefined;

interface Reversal {
  readonly latest: ReleaseRecord;
  readonly target: ReleaseRecord;
  /** Its masks say which fields hold a secret now. */
  readonly applied: Snapshot;
  readonly namespace: string;
}

export function revertedSecrets({ latest, target, applied, namespace }: Reversal, masks: LikeOptions): string[] {
  const objectsOf = (record: ReleaseRecord): ManifestObject[] =>
    manifestOf(record).map((body) => ({ body, role: "object" }));
  const objects = objectsOf(target);
  const [current, twins] = [
    pairObjects(objects, objectsOf(latest), () => false),
    pairObjects(objects, shownObjects(applied), hasMaskedName),
  ];
  const names = objects.flatMap(({ body }, index) => {
    const isSensitive = sensitiveFields(body, twins[index]?.body);
    const walk = (old: Json, now: Node, shown: Node, path: Path, name: string): string[] => {
      if (Array.isArray(old)) {
        return old.flatMap((item, at) =>
          walk(item, counterpart(item, at, now), counterpart(item, at, shown), [...path, at], name),
        );
      }
      if (isMap(old)) {
        return Object.entries(old).flatMap(([key, item]) => {
          const seen = valueAt(shown, key) ?? valueAt(shown, masks.hide(key));
          // An environment variable is known by its name, and not as `value`.
          return walk(item, valueAt(now, key), seen, [...path, key], key === "value" ? String(old.name ?? key) : key);
        });
      }
      if (old === now || name.startsWith("checksum")) return [];
      const [lines, earlier] = [String(now).split("\n"), new Set(String(old).split("\n"))];
      const isReverted = (line: string, at: number): boolean =>
        line.includes("[secret") && !earlier.has(lines[at] ?? "");
      return isSensitive(path) || String(shown).split("\n").some(isReverted) ? [name] : [];
    };
    const key = twins[index]?.key ?? redact(objectKey(body, namespace));
    const found = walk(body, current[index]?.body, twins[index]?.body, [], "");
    return found.map((name) => `${!masks.guarded || masks.isPublic(name) ? name : masks.hide(name)} in ${key}`);
  });
  return [...new Set(names)];
}
