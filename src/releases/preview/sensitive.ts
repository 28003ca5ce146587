// The fields that are never shown: a Secret's values, and what a chart marks with nelm's annotations.
import { literally } from "../../core/regexp.ts";
import type { Json, Path } from "../../core/secret.ts";
import { type KubeObject, valueAt } from "../../kube/manifest.ts";

const WHOLE = "werf.io/sensitive";
const PATHS = "werf.io/sensitive-paths";

/** What names an object, and says how it is handled. */
const OUTLINE =
  /^\0(apiVersion|kind|metadata\0(name|namespace|annotations\0(werf\.io\/sensitive(-paths)?|(werf\.io|helm\.sh)\/resource-policy)))$/;

/** A step of a JSONPath: a descent, a dot, a quoted key, any other brackets, or a bare key. */
const STEP = /(\.\.)|\.|\[\s*(?:'([^'\\]*)'|"([^"\\]*)"|(\d+))\s*\]|(\*|\[\?\(.*?\)\]|\[[^\]]*\])|((?:\\.|[\w/-])+)/gy;

/**
 * A pattern for the paths at and beneath a JSONPath, with a NUL before each step. A filter or a slice stands for every
 * item, and a path that cannot be read stands for the whole object.
 */
function patternOf(jsonPath: string): string {
  const text = jsonPath.trim().replace(/^\$/, "");
  const steps = [...text.matchAll(STEP)];
  if (steps.map(([step]) => step).join("") !== text) return "";
  const parts = steps.map(([, descent, single, double, index, any, bare]) => {
    const key = single ?? double ?? index ?? bare?.replace(/\\(.)/g, "$1");
    // A key with a dot in it is often written without quotes.
    if (key !== undefined) return `[\0.]${key.split(".").map(literally).join("[\0.]")}`;
    if (any) return "\0[^\0]*";
    return descent ? ".*" : "";
  });
  return `${parts.join("")}(\0|$)`;
}

function patternsOf(object: Json | undefined): string[] {
  const [whole, paths] = [WHOLE, PATHS].map((name) => valueAt(object, "metadata", "annotations", name) ?? undefined);
  if (whole !== undefined && !/^(0|f|false)$/i.test(String(whole))) return [""];
  const listed = paths === undefined ? [] : String(paths).split(/(?<!\\),/);
  return listed.filter((path) => path.trim()).map(patternOf);
}

export const hasSensitiveFields = (object: KubeObject): boolean =>
  object.kind === "Secret" || patternsOf(object).length > 0;

/** A test for the hidden fields of `object`. What another version of it marks is hidden too. */
export function sensitiveFields(object: KubeObject, other?: Json): (path: Path) => boolean {
  const marked = [object, other].flatMap(patternsOf).map((pattern) => new RegExp(`^${pattern}`, "s"));
  return (path) => {
    if (path.at(-1) === "kubectl.kubernetes.io/last-applied-configuration") return true;
    if (object.kind === "Secret" && (path[0] === "data" || path[0] === "stringData")) return true;
    if (marked.length === 0) return false;
    const text = `\0${path.join("\0")}`;
    return !OUTLINE.test(text) && marked.some((pattern) => pattern.test(text));
  };
}
