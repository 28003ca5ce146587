// Kubernetes objects, as Helm prints and stores them.
import { boolYaml11Tag, CORE_SCHEMA, defineScalarTag, loadAll, mergeTag, NOT_RESOLVED, YAMLException } from "js-yaml";
import { isPlainObject } from "../core/data.ts";
import type { Json, JsonObject, Path } from "../core/secret.ts";
import { HelmError } from "../model/helm-error.ts";

export type KubeObject = JsonObject & {
  apiVersion: string;
  kind: string;
  metadata: JsonObject & { name: string; namespace?: string; annotations?: Record<string, string> };
};

export interface ManifestObject {
  readonly body: KubeObject;
  /** `crd`: from a chart's `crds/` folder, which is not part of a release's manifest. */
  readonly role: "object" | "hook" | "crd";
}

/** Go's integers: a leading zero means octal, and `1:30` is text. */
const goInteger = defineScalarTag("tag:yaml.org,2002:int", {
  implicit: true,
  identify: () => false,
  resolve(source) {
    if (!/^[-+]?(0x[\da-fA-F_]+|0b[01_]+|0o?[0-7_]+|0|[1-9][\d_]*)$/.test(source)) return NOT_RESOLVED;
    const digits = source.replace(/[-+_]/g, "").replace(/^0(?=\d)/, "0o");
    return source.startsWith("-") ? -Number(digits) : Number(digits);
  },
});

/** YAML as Kubernetes reads it. */
const SCHEMA = CORE_SCHEMA.withTags(boolYaml11Tag, goInteger, mergeTag);

/** The maps whose keys a chart chooses. */
export const FREE_MAPS = /^(data|stringData|binaryData|\w*[lL]abels|annotations|\w*[sS]elector)$/;

export const isMap = (value: Json | undefined): value is JsonObject => isPlainObject(value);

/** The value at `path`, if there is one. */
export function valueAt(root: Json | undefined, ...path: Path): Json | undefined {
  let node = root;
  for (const step of path) {
    if (Array.isArray(node)) node = node[Number(step)];
    else node = isMap(node) && Object.hasOwn(node, step) ? node[step] : undefined;
  }
  return node;
}

export function listAt(root: Json | undefined, ...path: Path): Json[] {
  const value = valueAt(root, ...path);
  return Array.isArray(value) ? value : [];
}

export const conditionOf = (object: KubeObject, type: string): Json | undefined =>
  listAt(object, "status", "conditions").find((each) => valueAt(each, "type") === type);

export const holds = (object: KubeObject, type: string): boolean =>
  valueAt(conditionOf(object, type), "status") === "True";

/** Those of a node's fields that are set, as in `reason: message`. */
export const joinFields = (node: Json | undefined, ...fields: string[]): string =>
  fields.flatMap((field) => valueAt(node, field) || []).join(": ");

/** When Helm runs an object as a hook, such as `pre-install`. It is empty for any other object. */
export function hookEvents({ metadata }: KubeObject): string[] {
  const events = String(metadata.annotations?.["helm.sh/hook"] ?? "").split(",");
  return events.flatMap((event) => event.trim().toLowerCase() || []);
}

/** Holds, as JSON, what the chart had for the annotations that were changed on their way to Helm. */
const OVERRIDDEN = "specwave/overridden";

/** The change is undone wherever a manifest is read, so that a revision still compares equal to its chart's render. */
export function overridingAnnotations(object: KubeObject, changes: Readonly<Record<string, string>>): KubeObject {
  const own = object.metadata.annotations ?? {};
  const earlier = Object.fromEntries(Object.keys(changes).map((key) => [key, own[key] ?? null]));
  const annotations = { ...own, ...changes, [OVERRIDDEN]: JSON.stringify(earlier) };
  return { ...object, metadata: { ...object.metadata, annotations } };
}

function withoutOverrides(object: KubeObject): KubeObject {
  const { [OVERRIDDEN]: earlier, ...own } = object.metadata.annotations ?? {};
  if (earlier === undefined) return object;
  const entries = Object.entries<string | null>({ ...own, ...JSON.parse(earlier) }).filter(
    ([, value]) => value !== null,
  );
  return { ...object, metadata: { ...object.metadata, annotations: Object.fromEntries(entries) } } as KubeObject;
}

function objectsOf(document: Json): KubeObject[] {
  if (!isMap(document) || typeof document.kind !== "string") return [];
  if (document.kind.endsWith("List") && Array.isArray(document.items)) return document.items.flatMap(objectsOf);
  const metadata = isMap(document.metadata) ? document.metadata : {};
  const name = String(metadata.name ?? metadata.generateName ?? "");
  return [{ ...document, metadata: { ...metadata, name } } as KubeObject];
}

export function parseDocuments(text: string, name = /^# Source: (.*)/m.exec(text)?.[1] ?? "the manifest"): Json[] {
  try {
    return loadAll(text, { schema: SCHEMA, json: true }) as Json[];
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    // The exception's own message quotes the lines around the fault, which may hold a secret.
    throw new HelmError(`cannot read ${name}: ${error.reason}`);
  }
}

export const parseObjects = (text: string): KubeObject[] => parseDocuments(text).flatMap(objectsOf);

/** A manifest cut before each template's output. The pieces join to the whole. */
export const splitManifest = (text: string): string[] => text.split(/^(?=---\n# Source: )/m);

/** The objects of a manifest. Test hooks are left out, since no deploy runs them. */
export function parseManifest(text: string): ManifestObject[] {
  return splitManifest(text).flatMap((piece) => {
    const isCRD = /^---\n# Source: ([^/\n]+\/)?(charts\/[^/\n]+\/)*crds\//.test(piece);
    return parseObjects(piece).flatMap((body): ManifestObject[] => {
      const hook = body.metadata.annotations?.["helm.sh/hook"];
      if (isCRD || typeof hook !== "string") return [{ body, role: isCRD ? "crd" : "object" }];
      return hook.split(",").every((event) => event.trim().startsWith("test"))
        ? []
        : [{ body: withoutOverrides(body), role: "hook" }];
    });
  });
}

/** What Helm keeps of a revision, and prints for a dry run. */
export interface RenderedRelease {
  readonly manifest?: string;
  readonly hooks?: readonly { readonly path: string; readonly manifest: string }[];
}

export function objectsOfRelease({ manifest = "", hooks }: RenderedRelease): ManifestObject[] {
  const hookTexts = (hooks ?? []).map((hook) => `---\n# Source: ${hook.path}\n${hook.manifest}\n`);
  return [manifest, ...hookTexts].flatMap(parseManifest);
}

const CLUSTER_WIDE =
  /^(Cluster.*|.*(Class|WebhookConfiguration)|ValidatingAdmissionPolicy.*|APIService|CSIDriver|CustomResourceDefinition|Namespace|PersistentVolume)$/;

/** How snapshots and messages name an object: `Deployment/app/api`. It asks no cluster, so that it is the same offline. */
export function objectKey({ kind, metadata }: KubeObject, releaseNamespace: string): string {
  if (CLUSTER_WIDE.test(kind)) return `${kind}/${metadata.name}`;
  return `${kind}/${metadata.namespace || releaseNamespace}/${metadata.name}`;
}
