import type * as z from "zod/mini";
import { type Data, type DataMap, type EntryOrigin, originOf, setOrigins, Timestamp } from "../core/data.ts";
import { formatOrigin, type Origin, SpecwaveError } from "../core/errors.ts";
import { alternatives, childrenOf, fieldsOf } from "../core/schema-walk.ts";
import { isSecret, secret } from "../core/secret.ts";
import { bareSecrets } from "../core/yaml/tags.ts";
import { formatFloat } from "../gotemplate/go/strconv.ts";
import { setValueSchema } from "../releases/build/schema.ts";
import { servicesSchema } from "../specs/build/schema.ts";

/** A YAML file's tree, with the same tree beside it in which every unquoted scalar is still text. */
interface Node {
  readonly data: Data;
  readonly written: Data | undefined;
}

export interface NormalizeOptions {
  /** For YAML: the same tree with every unquoted scalar still text. Field names then match in any letter case. */
  readonly written?: Data;
  /** Moves a place in rendered text to its template. */
  readonly relocate?: (origin: Origin) => Origin;
}

type Schemas = readonly z.core.$ZodType[];

const accepts = (schemas: Schemas, type: string): boolean =>
  schemas.flatMap(alternatives).some(({ _zod }) => _zod.def.type === type);

/** Where text is wanted, `1.10`, `0123` and `no` are what the author typed. */
function normalizeScalar(schemas: Schemas, { data, written }: Node): Data {
  const anyScalar = accepts(schemas, "string") && accepts(schemas, "boolean");
  if (anyScalar && isSecret(data) && isSecret(written)) return written;
  return typeof written === "string" && data !== null && (anyScalar || data instanceof Timestamp) ? written : data;
}

/** How a chart prints a number that it gets. `undefined` for one that it cannot get. */
function printedByHelm(number: bigint | number): string | undefined {
  if (typeof number === "bigint") return BigInt.asIntN(64, number) === number ? String(number) : undefined;
  return Number.isFinite(number) ? formatFloat(number, "g") : undefined;
}

/** In `sets`, a number that would not print back as it was typed stays text, and `!secret` changes no type. */
function normalizeSetValue({ data, written }: Node, options: NormalizeOptions): Data {
  if (isSecret(data) && isSecret(written)) {
    const inner = { data: bareSecrets.get(data) ?? data.reveal(), written: written.reveal() };
    return secret(normalizeNode([setValueSchema], inner, options));
  }
  if (typeof written !== "string") return data;
  const isNumber = typeof data === "bigint" || typeof data === "number";
  return data instanceof Timestamp || (isNumber && printedByHelm(data) !== written) ? written : data;
}

function placeOf(container: DataMap | Data[], key: Data, { relocate }: NormalizeOptions): EntryOrigin | undefined {
  const origin = originOf(container, key);
  return origin && relocate ? { key: relocate(origin.key), value: relocate(origin.value) } : origin;
}

function normalizeMap(schemas: Schemas, data: DataMap, written: Data | undefined, options: NormalizeOptions): DataMap {
  const anyCase = options.written !== undefined;
  const fields = fieldsOf(schemas);
  const twins = written instanceof Map && written.size === data.size ? [...written] : [];
  const result: DataMap = new Map();
  const sourceKeys = new Map<Data, Data>();
  for (const [index, [sourceKey, value]] of [...data].entries()) {
    const [writtenKey = sourceKey, twin] = twins[index] ?? [];
    const name = String(writtenKey);
    const key = (anyCase && fields.find((field) => field.toLowerCase() === name.toLowerCase())) || name;
    if (sourceKeys.has(key)) {
      const first = placeOf(data, sourceKeys.get(key) ?? key, options)?.key;
      const message = `"${name}" is set twice${first ? `, first at ${formatOrigin(first)}` : ""}`;
      throw new SpecwaveError({ at: placeOf(data, sourceKey, options)?.key, message, hint: "keep one" });
    }
    sourceKeys.set(key, sourceKey);
    const children = schemas.includes(setValueSchema) ? schemas : childrenOf(schemas, key);
    // A null field is unset. A null entry, such as `api@app:`, is there with nothing of its own.
    if (value !== null || children.length === 0 || accepts(children, "unknown")) {
      result.set(key, normalizeNode(children, { data: value, written: twin }, options));
    } else if (fields.length === 0 && accepts(children, "object")) result.set(key, new Map());
  }
  setOrigins(result, (key) => placeOf(data, sourceKeys.get(key) ?? key, options));
  return result;
}

function normalizeNode(schemas: Schemas, node: Node, options: NormalizeOptions): Data {
  const { data, written } = node;
  // Services are Ansible's data, and their own reader checks them.
  if (schemas.flatMap(alternatives).includes(servicesSchema)) return data;
  if (data instanceof Map) return normalizeMap(schemas, data, written, options);
  const isInSets = schemas.includes(setValueSchema);
  if (!Array.isArray(data)) return isInSets ? normalizeSetValue(node, options) : normalizeScalar(schemas, node);
  const items = data.map((item, index) => {
    const twin = Array.isArray(written) ? written[index] : undefined;
    return normalizeNode(isInSets ? schemas : childrenOf(schemas, index), { data: item, written: twin }, options);
  });
  setOrigins(items, (index) => placeOf(data, index, options));
  return items;
}

/** Brings a stack to one spelling before it is checked and merged with its defaults. */
export function normalize(schema: z.ZodMiniType, data: DataMap, options: NormalizeOptions = {}): DataMap {
  const normalized = normalizeMap([schema], data, options.written, options);
  for (const key of normalized.keys()) if (String(key).startsWith("x-")) normalized.delete(key);
  return normalized;
}
