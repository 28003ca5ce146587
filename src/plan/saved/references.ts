import { isPlainObject } from "../../core/data.ts";
import { SpecwaveError } from "../../core/errors.ts";
import { folderName } from "../../core/files.ts";
import { sha256 } from "../../core/hash.ts";
import { rememberSecretsOf } from "../../core/redact.ts";
import { type JsonObject, type MarkedJson, type MarkedText, maskText, plainText } from "../../core/secret.ts";
import type { Plan } from "../../model/plan.ts";

/** What stands in a planfile for a `MarkedText` or a `MarkedJson`. No label or variable name starts with "$". */
type Reference =
  | { readonly $text: string }
  | { readonly $json: JsonObject }
  | { readonly $file: string; readonly sha256: string }
  | { readonly $sealed: number };

const isMarked = (value: Record<string, unknown>): value is Record<string, unknown> & (MarkedText | MarkedJson) =>
  Array.isArray(value.secrets) && (typeof value.text === "string" || isPlainObject(value.json));

/** Copies a tree with its keys sorted, but for the nodes that `replace` has something for. */
function mapTree(node: unknown, replace: (node: Record<string, unknown>) => unknown): unknown {
  if (Array.isArray(node)) return node.map((item) => mapTree(item, replace));
  if (!isPlainObject(node)) return node;
  const keys = (): string[] =>
    Object.keys(node)
      .filter((key) => node[key] !== undefined)
      .sort();
  return replace(node) ?? Object.fromEntries(keys().map((key) => [key, mapTree(node[key], replace)]));
}

/** The texts that get a file of their own, for people to read. */
function filesOf(plan: Plan): Map<string, MarkedText> {
  const files = new Map<string, MarkedText>();
  for (const unit of plan.units) {
    const folder = folderName(unit.id);
    if (unit.kind === "release") {
      for (const { name, content } of unit.valueFiles) files.set(`values/${folder}/${name}`, content);
      for (const { name, content } of unit.stores) files.set(`stores/${folder}/${name}`, content);
    }
    for (const host of unit.kind === "service" ? unit.hosts : []) {
      for (const { path, content } of host.files)
        files.set(`services/${folder}/${folderName(host.name)}${path}`, content);
    }
  }
  return files;
}

export interface SplitPlan {
  readonly tree: unknown;
  /** By path in the plan folder, with any secret masked. */
  readonly files: ReadonlyMap<string, string>;
  readonly secrets: readonly (MarkedText | MarkedJson)[];
}

/** Takes the long texts and the secrets out of a plan. */
export function splitPlan(original: Plan): SplitPlan {
  // Units may share objects. Without that, the planfile depends on content alone.
  const plan: Plan = JSON.parse(JSON.stringify(original));
  const files = filesOf(plan);
  const paths = new Map([...files].map(([path, content]) => [content, path]));
  const secrets: (MarkedText | MarkedJson)[] = [];
  const refer = (marked: MarkedText | MarkedJson): Reference => {
    if (marked.secrets.length > 0) return { $sealed: secrets.push(marked) - 1 };
    if ("json" in marked) return { $json: marked.json };
    const path = paths.get(marked);
    return path === undefined ? { $text: marked.text } : { $file: path, sha256: sha256(marked.text) };
  };
  return {
    tree: mapTree(plan, (node) => (isMarked(node) ? refer(node) : undefined)),
    files: new Map([...files].map(([path, content]) => [path, maskText(content)])),
    secrets,
  };
}

/** The reverse of `splitPlan`. `read` gives a file of the plan folder, having checked its hash. */
export function joinPlan(
  tree: unknown,
  secrets: readonly unknown[],
  read: (path: string, hash: string) => string,
): Plan {
  const follow = (node: Record<string, unknown>): unknown => {
    if (typeof node.$text === "string") return plainText(node.$text);
    if (typeof node.$file === "string") return plainText(read(node.$file, String(node.sha256)));
    if (isPlainObject(node.$json)) return { json: node.$json, secrets: [] };
    if (typeof node.$sealed !== "number") return undefined;
    const marked = secrets[node.$sealed] as MarkedText | MarkedJson | undefined;
    if (marked === undefined)
      throw new SpecwaveError({ message: "the plan's sealed secrets are missing", hint: "build it again" });
    if ("text" in marked) rememberSecretsOf(marked);
    return marked;
  };
  return mapTree(tree, follow) as Plan;
}
