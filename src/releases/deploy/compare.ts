// Compares an object as a revision wrote it with the cluster's, and needs no right but to read it.
// A value that differs is drift only if someone other than Helm set it. What the server or a webhook made of Helm's
// request still counts as Helm's, so defaults, respelled quantities and injected sidecars are no difference.
import { isDeepStrictEqual } from "node:util";
import type { Json, JsonObject, Path } from "../../core/secret.ts";
import { isDefault, isSameQuantity } from "../../kube/defaults.ts";
import { type FieldPath, holdsWhole, namesItem } from "../../kube/fields.ts";
import { FREE_MAPS, isMap, type KubeObject, valueAt } from "../../kube/manifest.ts";
import type { Pair } from "../../kube/objects.ts";
import type { Removal } from "./manual-changes.ts";
import { comparedPart, type Owners, ownersAt, ownersOf } from "./owners.ts";

type Node = Json | undefined;

export interface CompareRules {
  readonly removal: Removal;
  /** Whether a difference at this path is to be left alone. */
  isIgnored(path: Path): boolean;
  /** The revision was applied on the client's side, which leaves no record of the fields that the server dropped. */
  readonly clientSide?: boolean;
  /** Whether the server drops the field at this path whenever it is sent. */
  isDropped?(path: Path): boolean;
  /** The written object comes from a snapshot, so it has masks in it. */
  readonly isMasked?: boolean;
  /** A later revision failed, and may have added or dropped anything. Only what others set counts. */
  readonly isUnsettled?: boolean;
  /** A value that differs counts even when Helm set it. */
  readonly byValue?: boolean;
}

export interface Comparison {
  /** The written object, with each field that has drifted as it is now. */
  readonly actual: KubeObject;
  /** The fields that were changed, removed or added. */
  readonly drifted: readonly FieldPath[];
  /** The additions that took the place of something written. The server refuses to have both. */
  readonly rivals: readonly FieldPath[];
  /** The fields that differ but are not drift, and that a revision should leave as they are. */
  readonly tolerated: readonly FieldPath[];
  /** A field is missing that the server may never have kept. */
  readonly isDoubtful: boolean;
}

interface Place {
  readonly path: Path;
  /** Inside a list or a map that is only ever set whole, it stays the path of that whole. */
  readonly field: FieldPath;
  readonly owners: Owners;
  /** It lies in such a whole, and someone else has set that. */
  readonly isReplaced?: boolean;
}

const QUANTITIES = /^(requests|limits|hard|capacity|overhead|sizeLimit|averageValue|max|min|default(Request)?)$/;
const MASKED = /\[(secret|varies)\b/;

/** An object may have only one field of each of these groups. */
const EXCLUSIVE = [
  ["value", "valueFrom"],
  ["exec", "httpGet", "tcpSocket", "grpc", "sleep"],
  ["configMapKeyRef", "secretKeyRef", "fieldRef", "resourceFieldRef"],
  ["configMapRef", "secretRef"],
  ["minAvailable", "maxUnavailable"],
  ["configMap", "secret", "emptyDir", "hostPath", "persistentVolumeClaim", "projected", "nfs", "csi", "ephemeral"],
];

const isContainer = (node: Node): node is JsonObject | Json[] => typeof node === "object" && node !== null;
const isEmpty = (node: Node): boolean => (isContainer(node) ? Object.keys(node).length === 0 : (node ?? "") === "");
const childrenOf = (fields: Node): string[] => (isMap(fields) ? Object.keys(fields).filter((key) => key !== ".") : []);
const isInFreeMap = ({ path }: Place): boolean => FREE_MAPS.test(String(path.at(-2)));

function enter(at: Place, step: string | number, key: string | undefined): Place {
  const { path, field, owners, isReplaced } = at;
  if (isReplaced || key === undefined) return { ...at, path: [...path, step] };
  return { path: [...path, step], field: [...field, key], owners: ownersAt(owners, key) };
}

class Comparer {
  readonly drifted: FieldPath[] = [];
  readonly rivals: FieldPath[] = [];
  readonly tolerated: FieldPath[] = [];
  isDoubtful = false;

  constructor(
    private readonly rules: CompareRules,
    /** The object has a record of what Helm set. A restore from a backup may have lost it. */
    private readonly isTracked: boolean,
  ) {}

  /** Gives what is to be shown at this place. */
  visit(written: Node, live: Node, at: Place): Node {
    if (written === undefined || written === null) {
      // An apply holds a field that it sets to null, and the server then fills in its default.
      const owners = written === null ? { ...at.owners, unwritten: undefined } : at.owners;
      return this.added(live, { ...at, owners }) ?? written;
    }
    const { helm, others } = at.owners;
    const isTakenWhole = others !== undefined && [helm, others].every((fields) => childrenOf(fields).length === 0);
    const inner = isTakenWhole ? { ...at, isReplaced: true } : at;
    if (isMap(written) && isMap(live ?? {})) {
      if (isEmpty(live) || helm === undefined || childrenOf(helm).length > 0 || others !== undefined)
        return this.visitMap(written, live, inner);
      return this.isTracked ? written : this.visitMap(written, live, inner);
    }
    if (Array.isArray(written) && Array.isArray(live ?? [])) return this.visitList(written, live as Json[], inner);
    return live === undefined || live === null ? this.missing(written, at) : this.changed(written, live, at);
  }

  private report(written: Node, live: Node, at: Place, isTolerated = this.rules.isIgnored(at.path)): Node {
    (isTolerated ? this.tolerated : this.drifted).push(at.field);
    return isTolerated ? written : live;
  }

  private changed(written: Json, live: Json, at: Place): Node {
    const { path, owners } = at;
    if (isDeepStrictEqual(written, live)) return written;
    if (path.slice(-2).some((step) => QUANTITIES.test(String(step))) && isSameQuantity(written, live)) return written;
    if (this.isTracked && owners.others === undefined) return written;
    // A chart leaves such a field empty, or gives it a placeholder, for a controller to fill.
    const isFilledIn = (isEmpty(written) || path.at(-1) === "caBundle") && owners.kubectl === undefined;
    return this.report(written, live, at, isFilledIn || this.rules.isIgnored(path));
  }

  private missing(written: Json, at: Place): Node {
    const { clientSide, isDropped, isMasked, isUnsettled } = this.rules;
    if (isUnsettled && !at.isReplaced) return written;
    if (this.isTracked && !at.isReplaced && holdsWhole(at.owners.helm)) return written;
    if (isContainer(written) && isEmpty(written)) return written;
    // The server leaves out most fields that are empty, zero or false, and only an apply records that it set them.
    if (!written && !isInFreeMap(at) && (clientSide || at.isReplaced || !this.isTracked)) return written;
    if (isMasked && MASKED.test(JSON.stringify([at.path, isMap(written) && Object.values(written)]))) return written;
    if (clientSide && !isInFreeMap(at)) {
      if (isDropped?.(at.path)) return written;
      this.isDoubtful = true;
    }
    return this.report(written, undefined, at);
  }

  private added(live: Node, at: Place): Node {
    if (live === undefined || live === null) return undefined;
    const { dropped, unwritten, staying } = at.owners;
    if (!at.isReplaced && dropped === undefined && unwritten === undefined) return undefined;
    if (!isInFreeMap(at) && (isEmpty(live) || isDefault(String(at.path.at(-1)), live))) return undefined;
    const hasParts = [dropped, unwritten].some((fields) => childrenOf(fields).length > 0);
    if (isMap(live) && (hasParts || at.isReplaced)) return this.visitMap({}, live, at, true);
    if (Array.isArray(live) && hasParts) {
      const items = this.visitList([], live, at);
      return isEmpty(items) ? undefined : items;
    }
    return at.isReplaced || staying === undefined ? this.report(undefined, live, at) : undefined;
  }

  private rival(live: Json, at: Place): Node {
    if (at.isReplaced || at.owners.others === undefined) return this.added(live, at);
    const shown = this.report(undefined, live, at);
    if (shown === undefined) return undefined;
    this.rivals.push(at.field);
    return isMap(live) ? Object.fromEntries(Object.entries(live).filter((entry) => !isDefault(...entry))) : live;
  }

  private visitMap(written: JsonObject, live: Node, at: Place, isAdded = false): Node {
    const isGone = (key: string): boolean => Object.hasOwn(written, key) && valueAt(live, key) === undefined;
    const isRival = (key: string): boolean =>
      !Object.hasOwn(written, key) && EXCLUSIVE.some((group) => group.includes(key) && group.some(isGone));
    const keys = new Set([...Object.keys(written), ...Object.keys(live ?? {})]);
    const entries = [...keys].flatMap((key) => {
      const [place, value] = [enter(at, key, `f:${key}`), valueAt(live, key)];
      const shown =
        value !== undefined && isRival(key) && !isInFreeMap(place)
          ? this.rival(value, place)
          : this.visit(valueAt(written, key), value, place);
      return shown === undefined ? [] : [[key, shown]];
    });
    const isNothing = entries.length === 0 && (isAdded || (live === undefined && !isEmpty(written)));
    return isNothing ? undefined : Object.fromEntries(entries);
  }

  private visitList(written: Json[], live: Json[] | undefined, at: Place): Node {
    const keys = at.isReplaced ? [] : [at.owners.helm, at.owners.others].flatMap(childrenOf);
    if (keys.length > 0) return this.visitItems(written, live ?? [], [...new Set(keys)], at);
    if (!live?.length) return this.missing(written, at);
    if (written.length !== live.length) return this.changed(written, live, at);
    if (this.isTracked && at.owners.others === undefined) return written;
    return written.map((item, index) => this.visit(item, live[index], enter(at, index, undefined)) ?? null);
  }

  /** Each item of such a list has a key, as a container has its name, and an owner of its own. */
  private visitItems(written: Json[], live: Json[], keys: readonly string[], at: Place): Json[] {
    const keyOf = (item: Json): string | undefined => keys.find((key) => namesItem(key, item));
    const rest = new Map(live.map((item, index) => [index, { item, key: keyOf(item) }]));
    const take = (matches: (item: Json, key?: string) => boolean): { item: Json; key?: string } | undefined => {
      const [index = -1, found] = [...rest].find(([, { item, key }]) => matches(item, key)) ?? [];
      rest.delete(index);
      return found;
    };
    const [example = ""] = keys;
    const writtenKeys = written.map((item) => keyOf(item) ?? keyLike(example, item));
    const twins = writtenKeys.map((wanted) => take((item) => namesItem(wanted, item)));
    const shown = written.flatMap((item, index) => {
      const [place, twin] = [enter(at, index, writtenKeys[index]), twins[index]];
      if (twin) return [this.visit(item, twin.item, place)];
      if (this.missing(item, place) !== undefined) return [item];
      const rival = isMap(item) && take((other, key) => key !== undefined && valueAt(other, "name") === item.name);
      const isClash = rival && (item.name !== undefined || at.path.at(-1) === "ports");
      return rival ? [this[isClash ? "rival" : "added"](rival.item, enter(at, index, rival.key))] : [];
    });
    const extra = [...rest].map(([index, { item, key }]) => key && this.added(item, enter(at, index, key)));
    return [...shown, ...extra].filter((item) => item !== undefined);
  }
}

/** The key that a list gives an item, when no manager has one for it. */
function keyLike(example: string, item: Json): string {
  if (!example.startsWith("k:")) return `v:${JSON.stringify(item)}`;
  const fields = Object.keys(JSON.parse(example.slice(2)));
  const entries = fields.map((field) => [field, valueAt(item, field) ?? (field === "protocol" ? "TCP" : undefined)]);
  return `k:${JSON.stringify(Object.fromEntries(entries))}`;
}

export function compare(pair: Pair, rules: CompareRules): Comparison {
  const { written } = pair;
  const all = ownersOf(pair, rules.removal);
  const owners = rules.isMasked || rules.clientSide || rules.isUnsettled ? { ...all, unwritten: undefined } : all;
  const comparer = new Comparer(rules, !rules.byValue && !isEmpty(owners.helm));
  const [part, livePart] = [comparedPart(written, written), comparedPart(pair.live, written)];
  const seen = comparer.visit(part, livePart, { path: [], field: [], owners }) as JsonObject;
  const { drifted, rivals, tolerated, isDoubtful } = comparer;
  const without = (whole: JsonObject, compared: Node): JsonObject =>
    Object.fromEntries(Object.entries(whole).filter(([key]) => valueAt(compared, key) === undefined));
  const metadata = { ...without(written.metadata, part.metadata), ...(seen.metadata as object) };
  return {
    actual: { ...without(written, part), ...seen, metadata } as KubeObject,
    drifted,
    rivals,
    // A list that is set whole cannot be both repaired and spared.
    tolerated: tolerated.filter((field) => !drifted.some((other) => isDeepStrictEqual(other, field))),
    isDoubtful,
  };
}
