// A manifest that is a template can print a secret anywhere, but only a few of its fields can be kept out of sight.
import { type Data, type DataMap, mapAt, originOf } from "../../../core/data.ts";
import { type Origin, type Problem, throwIfAny } from "../../../core/errors.ts";
import { isSecret, type MarkedText, type Span, secret } from "../../../core/secret.ts";
import { describeUrl } from "../../../gotemplate/datasources/address.ts";
import { resolvePlain } from "../../../gotemplate/formats/yaml-scalar.ts";
import { documentsIn, keysIn } from "../../../releases/build/printed.ts";
import { overlaps, scalarsOf, withReceivedSecrets } from "../../../releases/build/received.ts";

// Fields by their path: in lower case, with a tab between steps.
const RELEASE = String.raw`(release|defaults|releases\t[^\t]*)\t`;
const REPOSITORY = String.raw`(repository|repositories\t[^\t]*)`;
const HIDDEN = new RegExp(String.raw`^(x-[^\t]*|${RELEASE}sets|${REPOSITORY}\t(username|password))$`);
/** The credentials in these are shown nowhere. */
const SOURCE_URL = new RegExp(String.raw`^${RELEASE}(values|stores)\t\d+(\tsrc)?$`);
const SERVER_URL = new RegExp(String.raw`^(${REPOSITORY}(\turl)?|${RELEASE}driverurl)$`);
const LOGIN = /(?<=\/\/)[^/]*@|(?<=[?&](ssl)?password=)[^&]*/g;

function shownPart(value: Data | undefined, field: string): Data | undefined {
  if (typeof value !== "string") return value;
  if (SOURCE_URL.test(field)) return describeUrl(value);
  return SERVER_URL.test(field) ? value.replace(LOGIN, "") : value;
}

/** What is stored and shown in clear of the field at `path`. */
export function shownPartOf(value: Data, path: readonly string[]): Data | undefined {
  const field = path.join("\t").toLowerCase();
  return HIDDEN.test(field) || field.startsWith("x-") ? undefined : shownPart(value, field);
}

const entriesOf = (node: Data | undefined): (readonly [Data, Data])[] =>
  node instanceof Map || Array.isArray(node) ? [...node.entries()] : [];

/** Where a manifest differs from its scrambled twin, in a field that is shown. */
function exposures(node: DataMap | Data[], twin: Data | undefined, parent: readonly string[]): (Origin | undefined)[] {
  const twins = entriesOf(twin);
  return entriesOf(node).flatMap(([key, value], index) => {
    const [otherKey, otherValue] = twins[index] ?? [];
    const path = [...parent, String(key).toLowerCase()];
    const field = path.join("\t");
    const at = originOf(node, key)?.key;
    if (key !== otherKey) return [at];
    if (HIDDEN.test(field) || isSecret(value)) return [];
    if (value instanceof Map || Array.isArray(value)) return exposures(value, otherValue, path);
    return typeof value === "string" && shownPart(value, field) !== shownPart(otherValue, field) ? [at] : [];
  });
}

/** Both trees have every scalar as text. The message names no field, as the name may be what is secret. */
export function refuseExposedSecrets(written: DataMap, scrambled: DataMap, relocate: (at: Origin) => Origin): void {
  const problems = exposures(written, scrambled, []).map(
    (at): Problem => ({
      at: at && relocate(at),
      message: "this is made from a secret, but would be stored and shown in clear",
      hint: "a secret can go in `sets`, in a login, or in a field that you tag !secret; read the rest from a plain file, or from a variable whose name does not say that it is secret",
    }),
  );
  throwIfAny(problems);
}

function hideLeaves(map: DataMap): void {
  for (const [key, value] of map) {
    // Maps stay open, so that they still merge with their defaults.
    if (value instanceof Map) hideLeaves(value);
    else map.set(key, secret(value));
  }
}

const allSets = (data: DataMap): DataMap[] =>
  [mapAt(data, "Release"), ...mapAt(data, "releases").values()].flatMap((release) =>
    release instanceof Map ? [mapAt(release, "sets")] : [],
  );

/** Marks every value in `sets`, since a secret may have chosen one that it did not print. */
export const hideSets = (data: DataMap): void => allSets(data).forEach(hideLeaves);

/** The keys below `sets`. Those above it name a release, which may well be called `external-secrets`. */
function keysInSets(names: readonly string[]): readonly string[] {
  const depth = names[0]?.toLowerCase() === "releases" ? 2 : 1;
  return names[depth]?.toLowerCase() === "sets" ? names.slice(depth + 1) : [];
}

/** Marks the values in `sets` that hold a secret from the environment, and leaves the others readable. */
export function hidePrintedSets(data: DataMap, content: MarkedText, environment: readonly Span[]): void {
  const { text, secrets } = withReceivedSecrets(content, environment, keysInSets);
  if (secrets.length === 0) return;
  const printed = documentsIn(text)
    .flatMap((document) => scalarsOf(document))
    .filter(({ scalar, names }) => keysInSets(names).length > 0 && overlaps(scalar, secrets));
  const texts = new Set(printed.flatMap(({ scalar }) => [scalar.text, String(resolvePlain(scalar.text))]));
  const hide = (node: Data): Data => {
    if (node instanceof Map) for (const [key, value] of node) node.set(key, hide(value));
    else if (Array.isArray(node)) for (const [index, item] of node.entries()) node[index] = hide(item);
    else if (typeof node !== "object" && texts.has(String(node))) return secret(node);
    return node;
  };
  allSets(data).forEach(hide);
}

/** The keys that lie in a secret part of a template's output, and that the template does not spell out. */
export function unspeltKeys({ text, secrets }: MarkedText, template: string): string[] {
  return keysIn(text).flatMap((key) =>
    key.kind === "scalar" && overlaps(key, secrets) && !template.includes(key.text) ? key.text : [],
  );
}
