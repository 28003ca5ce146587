// Matches the paths of an object's fields against a JSONPath.
import { literally } from "./regexp.ts";
import type { Path } from "./secret.ts";

/** A step of a JSONPath is a descent, a dot, a quoted key, any other brackets, or a bare key. */
const STEP = /(\.\.)|\.|\[\s*(?:'([^'\\]*)'|"([^"\\]*)"|(\d+))\s*\]|(\*|\[\?\(.*?\)\]|\[[^\]]*\])|((?:\\.|[\w/-])+)/gy;

/**
 * Gives a test for the paths at and beneath a JSONPath, or `undefined` if it cannot be read. A filter or a slice stands
 * for every item.
 */
export function tryParseJsonPath(jsonPath: string): ((path: Path) => boolean) | undefined {
  const text = jsonPath.trim().replace(/^\$/, "");
  const steps = [...text.matchAll(STEP)];
  if (steps.map(([step]) => step).join("") !== text) return undefined;
  const parts = steps.map(([, descent, single, double, index, any, bare]) => {
    const key = single ?? double ?? index ?? bare?.replace(/\\(.)/g, "$1");
    // A key with a dot in it is often written without quotes.
    if (key !== undefined) return `[\0.]${key.split(".").map(literally).join("[\0.]")}`;
    if (any) return "\0[^\0]*";
    return descent ? ".*" : "";
  });
  const pattern = new RegExp(`^${parts.join("")}(\0|$)`, "s");
  return (path) => pattern.test(`\0${path.join("\0")}`);
}

/** The same for a JSONPath or a JSON pointer, such as `/spec/replicas`. */
export function tryParseFieldPath(text: string): ((path: Path) => boolean) | undefined {
  if (!text.startsWith("/")) return tryParseJsonPath(text);
  const keys = text.split("/").map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));
  return (path) => keys.slice(1).every((key, index) => key === "*" || key === String(path[index]));
}
