// Masks an object by comparing it with another: a second render, or a snapshot that was masked earlier.
import type { Json, Path } from "../../core/secret.ts";
import { sensitiveFields } from "../../helm/sensitive.ts";
import { isMap, type KubeObject, valueAt } from "../../kube/manifest.ts";

/** Stands for output that differs from one render to the next. */
export const VARIES = "[varies]";

export interface Masker {
  /** What to show in place of a text. */
  hide(text: string): string;
  /** Whether a key or a name gives nothing away. */
  isPublic(text: string): boolean;
}

type LeafRule = (leaf: Json, other: Json | undefined, path: Path) => Json;

const textOf = (leaf: Json | undefined): string => (typeof leaf === "string" ? leaf : JSON.stringify(leaf ?? null));
export const isMasked = (leaf: Json | undefined): boolean =>
  typeof leaf === "string" && /\[(secret|varies)\b/.test(leaf);

/** Items that have a name pair by it, so that one added item does not shift the rest. */
export function counterpart(item: Json, index: number, others: Json | undefined): Json | undefined {
  if (!Array.isArray(others)) return undefined;
  const name = valueAt(item, "name");
  if (name === undefined || valueAt(others, index, "name") === name) return others[index];
  return others.find((other) => valueAt(other, "name") === name) ?? others[index];
}

function walk(node: Json, other: Json | undefined, path: Path, masker: Masker, rule: LeafRule): Json {
  if (Array.isArray(node)) {
    return node.map((item, index) => walk(item, counterpart(item, index, other), [...path, index], masker, rule));
  }
  if (!isMap(node)) return node === null ? null : rule(node, other, path);
  const entries = Object.entries(node).map(([key, item]) => {
    const isPlain = valueAt(other, key) !== undefined || key === VARIES || masker.isPublic(key);
    const shown = isPlain ? key : masker.hide(key);
    return [shown, walk(item, valueAt(other, shown), [...path, key], masker, rule)];
  });
  return Object.fromEntries(entries);
}

/** The start that two lines share, up to a separator: the `password = ` of a configuration file's line. */
function sharedLabel(line: string, other = ""): string {
  let length = 0;
  while (length < line.length && line[length] === other[length]) length++;
  return /^.*[\s=:"']/.exec(line.slice(0, length))?.[0] ?? "";
}

/** Hides each line of a leaf that `other` does not have. */
function hideLines(leaf: Json, other: Json | undefined, hide: (text: string, twin?: string) => string): Json {
  if (leaf === other) return leaf;
  if (typeof leaf !== "string" || typeof other !== "string") return hide(textOf(leaf), textOf(other));
  const [lines, others] = [leaf.split("\n"), other.split("\n")];
  const known = new Set(others);
  const masked = lines.map((line, index) => {
    if (known.has(line)) return line;
    const twin = lines.length === others.length ? others[index] : undefined;
    const label = sharedLabel(line, twin);
    return label + hide(line.slice(label.length), twin);
  });
  return masked.join("\n");
}

/** What stays readable of an object that the other render does not have. */
function outline({ apiVersion, kind, metadata }: KubeObject, { isPublic }: Masker): Json {
  const shown = (text = ""): string | null => (isPublic(text) ? text : null);
  return { apiVersion, kind, metadata: { name: shown(metadata.name), namespace: shown(metadata.namespace) } };
}

/** Marks what differs in a second render of the same values. */
export function markVarying(
  object: KubeObject,
  again: KubeObject | undefined,
  isPublic: Masker["isPublic"],
): KubeObject {
  const masker = { hide: () => VARIES, isPublic };
  const rule: LeafRule = (leaf, other) => {
    // Random text may be of any length, so lines that do not pair up say nothing.
    const isAligned = textOf(leaf).split("\n").length === textOf(other).split("\n").length;
    return isAligned ? hideLines(leaf, other, masker.hide) : VARIES;
  };
  return walk(object, again ?? outline(object, masker), [], masker, rule) as KubeObject;
}

/** Hides what differs in a render with stand-ins for the secrets. Without such a render, it hides every value. */
export function hideSecrets(object: KubeObject, standIn: KubeObject | undefined, masker: Masker): KubeObject {
  const isSensitive = sensitiveFields(object);
  const rule: LeafRule = (leaf, other, path) => {
    const varies = textOf(leaf).includes(VARIES);
    if (isSensitive(path)) return varies ? VARIES : masker.hide(textOf(leaf));
    return hideLines(leaf, other, (text) => (text.endsWith(VARIES) ? VARIES : masker.hide(text)));
  };
  return walk(object, standIn ?? outline(object, masker), [], masker, rule) as KubeObject;
}

export interface LikeOptions extends Masker {
  /** The release has or had secret values, so text that `shown` does not vouch for may be an old one. */
  readonly guarded: boolean;
  /** Hide a changed value where `shown` varies, so that the change shows. */
  readonly exact?: boolean;
  /** Another version of the object, whose marks of what is sensitive count too. By default it is `shown`. */
  readonly twin?: KubeObject;
}

/**
 * Masks something deployed, whose values we do not have, the way that `shown` is masked.
 * Equal secrets get equal masks. `node` lies at `path` of `object`.
 */
export function maskLike(
  object: KubeObject,
  { node, shown, path }: { readonly node: Json; readonly shown: Json | undefined; readonly path: Path },
  options: LikeOptions,
): Json {
  const { hide, isPublic, guarded, exact, twin = shown } = options;
  const isSensitive = sensitiveFields(object, twin);
  const rule: LeafRule = (leaf, other, at) => {
    if (other === VARIES && !exact) return VARIES;
    if (isSensitive(at)) return hide(textOf(leaf));
    if (isMasked(other)) {
      return hideLines(leaf, other, (text, line) => (line?.endsWith(VARIES) && !exact ? VARIES : hide(text)));
    }
    const isHarmless = other !== undefined && (typeof leaf !== "string" || at.at(-1) === "image");
    if (!guarded || isHarmless) return leaf;
    return isPublic(textOf(leaf)) ? leaf : hideLines(leaf, other, (text) => hide(text));
  };
  const masker = { hide, isPublic: (key: string) => !guarded || isPublic(key) };
  return walk(node, shown ?? (path.length === 0 ? outline(object, masker) : undefined), path, masker, rule);
}
