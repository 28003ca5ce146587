// A manifest that is a template can print a secret anywhere, but only a few of its fields can be kept out of sight.
import { type Data, type DataMap, mapAt, originOf } from "../core/data.ts";
import { type Origin, type Problem, throwIfAny } from "../core/errors.ts";
import { isSecret, secret } from "../core/secret.ts";
import { describeUrl } from "../gotemplate/datasources/address.ts";

// Fields by their path: in lower case, with a tab between steps.
const RELEASE = String.raw`(release|releases\t[^\t]*)\t`;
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
      hint: "a secret can go in `sets`, in a login, or in a field that you tag !secret; read the rest from a plain file",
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

/** Marks every value in `sets`, since a secret may have chosen one that it did not print. */
export function hideSets(data: DataMap): void {
  for (const release of [mapAt(data, "Release"), ...mapAt(data, "releases").values()]) {
    if (release instanceof Map) hideLeaves(mapAt(release, "sets"));
  }
}
