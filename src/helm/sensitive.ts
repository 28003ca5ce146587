// The fields that are never shown: a Secret's values, and what a chart marks with nelm's annotations.
import { tryParseJsonPath } from "../core/json-path.ts";
import type { Json, Path } from "../core/secret.ts";
import { type KubeObject, valueAt } from "../kube/manifest.ts";

const WHOLE = "werf.io/sensitive";
const PATHS = "werf.io/sensitive-paths";

/** What names an object, and says how it is handled. */
const OUTLINE =
  /^\0(apiVersion|kind|metadata\0(name|namespace|annotations\0(werf\.io\/sensitive(-paths)?|(werf\.io|helm\.sh)\/resource-policy)))$/;

type PathTest = (path: Path) => boolean;

const everything: PathTest = () => true;

/** A path that cannot be read stands for the whole object. */
function patternsOf(object: Json | undefined): PathTest[] {
  const [whole, paths] = [WHOLE, PATHS].map((name) => valueAt(object, "metadata", "annotations", name) ?? undefined);
  if (whole !== undefined && !/^(0|f|false)$/i.test(String(whole))) return [everything];
  const listed = paths === undefined ? [] : String(paths).split(/(?<!\\),/);
  return listed.filter((path) => path.trim()).map((path) => tryParseJsonPath(path) ?? everything);
}

export const hasSensitiveFields = (object: KubeObject): boolean =>
  object.kind === "Secret" || patternsOf(object).length > 0;

/** A test for the hidden fields of `object`. What another version of it marks is hidden too. */
export function sensitiveFields(object: KubeObject, other?: Json): (path: Path) => boolean {
  const marked = [object, other].flatMap(patternsOf);
  return (path) => {
    if (path.at(-1) === "kubectl.kubernetes.io/last-applied-configuration") return true;
    if (object.kind === "Secret" && (path[0] === "data" || path[0] === "stringData")) return true;
    if (marked.length === 0) return false;
    const text = `\0${path.join("\0")}`;
    return !OUTLINE.test(text) && marked.some((matches) => matches(path));
  };
}
