// Masks a stored snapshot before it is printed beside a newer one, which may know of more secrets.
import type { Json, Path } from "../../core/secret.ts";
import { sensitiveFields } from "../../helm/sensitive.ts";
import { isMap, type KubeObject, valueAt } from "../../kube/manifest.ts";
import type { HandlerContext, Snapshot } from "../../model/handler.ts";
import { entryText, fromEntries, hasMaskedName, pairObjects } from "../preview/entries.ts";
import { counterpart, isMasked, type Masker } from "../preview/mask.ts";
import { madeOfWordsIn } from "../preview/words.ts";
import type { ReleaseState } from "./state.ts";

type Node = Json | undefined;

interface Remasking extends Masker {
  /** Text that the newer snapshot does not vouch for may be a secret. */
  readonly guarded: boolean;
  isSensitive(path: Path): boolean;
}

/** The names of fields that most objects have, which keep an object that is being deleted readable. */
const KUBERNETES_WORDS = `metadata labels annotations data stringData spec selector matchLabels template containers name
  image env value ports port type replicas resources requests limits rules`;

const linesOf = (leaf: Node): string[] =>
  typeof leaf === "object" || leaf === undefined ? [] : String(leaf).split("\n");

/** The clear text that comes before each mask of a leaf, such as `password = `. */
const labelsOf = (lines: readonly string[]): string[] =>
  lines.flatMap((line) => /^(.*?)\[secret/.exec(line)?.[1] ?? []);

/** Whether `newer` has a mask in a place where `older` has clear text, as when a value has become secret. */
function masksMore(older: Node, newer: Node): boolean {
  if (Array.isArray(newer)) return newer.some((item, index) => masksMore(counterpart(item, index, older), item));
  const [before, after] = [older, newer].map((node) => (isMap(node) ? Object.keys(node) : linesOf(node)));
  const labels = labelsOf(after?.filter((line) => !before?.includes(line)) ?? []);
  const isCovered = (line: string): boolean => !isMasked(line) && labels.some((label) => line.startsWith(label));
  if (before?.some((line) => isCovered(line) && !after?.includes(line))) return true;
  return isMap(newer) && Object.entries(newer).some(([key, item]) => masksMore(valueAt(older, key), item));
}

function maskLeaf(leaf: Json, newer: Node, path: Path, rules: Remasking): Json {
  const { hide, isPublic, guarded } = rules;
  if (leaf === newer || leaf === null) return leaf;
  if (rules.isSensitive(path)) return /^\[(secret \w+|varies)\]$/.test(String(leaf)) ? leaf : hide(String(leaf));
  const isHarmless = newer !== undefined && !isMasked(newer) && (typeof leaf !== "string" || path.at(-1) === "image");
  if (!guarded || isHarmless) return leaf;
  const known = linesOf(newer);
  const labels = labelsOf(known).sort((a, b) => b.length - a.length);
  const lines = linesOf(leaf).map((line) => {
    const label = labels.find((each) => line.startsWith(each));
    const clear = line.replace(/\[(secret \w+|varies)\]$/, "");
    const isVouchedFor = clear === "" || clear === label || (label === undefined && isPublic(clear));
    return known.includes(line) || isVouchedFor ? line : (label ?? "") + hide(line.slice(label?.length));
  });
  return lines.join("\n") === String(leaf) ? leaf : lines.join("\n");
}

function maskNode(node: Json, newer: Node, path: Path, rules: Remasking): Json {
  if (Array.isArray(node))
    return node.map((item, index) => maskNode(item, counterpart(item, index, newer), [...path, index], rules));
  if (!isMap(node)) return maskLeaf(node, newer, path, rules);
  const entries = Object.entries(node).map(([key, item]) => {
    const isPlain = !rules.guarded || valueAt(newer, key) !== undefined || isMasked(key) || rules.isPublic(key);
    const shown = isPlain ? key : rules.hide(key);
    return [shown, maskNode(item, valueAt(newer, shown), [...path, key], rules)];
  });
  return Object.fromEntries(entries);
}

function objectsNotIn(other: Snapshot, snapshot: Snapshot): ReturnType<typeof fromEntries> {
  const entries = Object.entries(snapshot).filter(([key, text]) => !key.startsWith("(") && other[key] !== text);
  return fromEntries(Object.fromEntries(entries));
}

/**
 * An earlier specwave stored in clear some Secrets that a chart looked up, and the keys of encrypted files. Unless the
 * state rules that out, all the text that `newer` does not vouch for is masked.
 */
export function maskLike(older: Snapshot, newer: Snapshot, context: HandlerContext, state?: ReleaseState): Snapshot {
  if (context.options.reveal) return older;
  const objects = objectsNotIn(newer, older);
  const twins = pairObjects(objects, objectsNotIn(older, newer), hasMaskedName);
  const isTrusted = state?.masking === "complete" || (state?.masking === "no lookups" && !state.hadSecrets);
  const guarded = !isTrusted || objects.some(({ body }, index) => masksMore(body, twins[index]?.body));
  const isPublic = madeOfWordsIn(() => [...Object.keys(newer), ...Object.values(newer), KUBERNETES_WORDS]);
  const masked = objects.map(({ key, body }, index) => {
    const { apiVersion, kind, metadata } = body;
    // An object that only the older snapshot has is named by its entry's key in any case.
    const outline = { apiVersion, kind, metadata: { name: metadata.name, namespace: metadata.namespace ?? null } };
    const twin = twins[index]?.body ?? outline;
    const rules = { hide: context.standIn, isPublic, guarded, isSensitive: sensitiveFields(body, twin) };
    return [key, entryText(maskNode(body, twin, [], rules) as KubeObject)];
  });
  return { ...older, ...Object.fromEntries(masked) };
}
