import { type Data, type DataMap, DataTuple, originOf, setOrigins, UnsafeText, VaultText } from "../data.ts";
import { rememberSecret } from "../redact.ts";
import { secret } from "../secret.ts";
import { resolvePlain, SCALAR_TAGS } from "./scalars.ts";

/** `!unsafe 5`: a text to Ansible 2.16, but from 2.19 whatever that text is without the tag. */
export class UnsafeLiteral extends UnsafeText {
  constructor(
    text: string,
    readonly resolved: Data,
  ) {
    super(text);
  }
}

/** A copy of `data` with each string passed through `change`. Keys and origins are kept. */
export function mapStrings(data: Data, change: (text: string) => Data): Data {
  if (typeof data === "string") return change(data);
  if (data instanceof DataTuple) return new DataTuple(data.items.map((item) => mapStrings(item, change)));
  if (!(data instanceof Map || Array.isArray(data))) return data;
  const copy: Data[] | DataMap = Array.isArray(data)
    ? data.map((item) => mapStrings(item, change))
    : new Map([...data].map(([key, value]) => [key, mapStrings(value, change)]));
  setOrigins(copy, (key) => originOf(data, key));
  return copy;
}

/** Marks a value as secret, and has logs mask each text in it. */
export function toSecret(data: Data): Data {
  mapStrings(data, (text) => {
    rememberSecret(text);
    return text;
  });
  return secret(data);
}

/** `!secret 5432` holds text. This has what each such unquoted scalar would be without the tag. */
export const bareSecrets = new WeakMap<object, Data | undefined>();

/** The maps and lists that bore the tag `!unsafe` themselves. */
export const unsafeCollections = new WeakSet<object>();

function toUnsafe(node: Data): Data {
  if (typeof node !== "string") {
    const collection = mapStrings(node, (text) => new UnsafeText(text));
    unsafeCollections.add(collection as object);
    return collection;
  }
  const resolved = resolvePlain(node);
  return resolved === undefined || resolved === node ? new UnsafeText(node) : new UnsafeLiteral(node, resolved);
}

function toPairs(list: readonly Data[]): Data | undefined {
  const pairs = list.map((item) => (item instanceof Map && item.size === 1 ? [...item][0] : undefined));
  return pairs.every((pair) => pair !== undefined) ? pairs.map((pair) => new DataTuple(pair)) : undefined;
}

/** Takes a scalar's text or a collection, and gives `undefined` for one that the tag does not fit. */
type Tag = (node: string | Data[] | DataMap) => Data | undefined;

const vault: Tag = (node) => (typeof node === "string" ? new VaultText(node) : undefined);
const pairs: Tag = (node) => (Array.isArray(node) ? toPairs(node) : undefined);
const mapping: Tag = (node) => (node instanceof Map ? node : undefined);

const TAGS: ReadonlyMap<string, Tag> = new Map<string, Tag>([
  ["!vault", vault],
  ["!vault-encrypted", vault],
  ["!unsafe", toUnsafe],
  ["!secret", toSecret],
  ["!!map", mapping],
  ["!!python/dict", mapping],
  ["!!seq", (node) => (Array.isArray(node) ? node : undefined)],
  ["!!set", (node) => (node instanceof Map ? [...node.keys()] : undefined)],
  ["!!omap", pairs],
  ["!!pairs", pairs],
]);

/** The tag of that name, as written in the short form. */
export function tryFindTag(name: string): Tag | undefined {
  const read = SCALAR_TAGS.get(name);
  if (!read) return TAGS.get(name);
  return (node) => {
    if (typeof node === "string") return read(node);
    return name === "!" ? node : undefined;
  };
}
