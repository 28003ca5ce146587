import { SpecwaveError } from "../../core/errors.ts";
import { literally } from "../../core/regexp.ts";

/** Whether Helm skips this path of a chart. `path` is from the chart's folder, with forward slashes. */
export type IgnoreTest = (path: string, isFolder: boolean) => boolean;

/** Go's `filepath.Match`, whose wildcards stop at a slash. */
function globToRegExp(glob: string): RegExp {
  const source = glob.replace(/\\(.)|\[(\^?[^\]]+)\]|[^\w/]/gu, (token, escaped?: string, set?: string) => {
    if (set !== undefined) return `[${set}]`;
    if (token === "*") return "[^/]*";
    if (token === "?") return "[^/]";
    return literally(escaped ?? token);
  });
  try {
    return new RegExp(`^${source}$`);
  } catch {
    throw new SpecwaveError(`"${glob}" in a .helmignore is not a valid pattern`);
  }
}

function parseRule(line: string): IgnoreTest {
  const negated = line.startsWith("!");
  const foldersOnly = line.endsWith("/");
  const glob = line.slice(negated ? 1 : 0, foldersOnly ? -1 : undefined);
  const pattern = globToRegExp(glob.replace(/^\//, ""));
  return (path, isFolder) => {
    const subject = glob.includes("/") ? path : path.slice(path.lastIndexOf("/") + 1);
    const matches = (isFolder || !foldersOnly) && pattern.test(subject);
    // Unlike git, Helm takes a negated rule to ignore whatever it does not match.
    return matches !== negated;
  };
}

/** The rules of a `.helmignore`, and Helm's own for hidden templates. */
export function parseHelmignore(text: string): IgnoreTest {
  const lines = text.split("\n").map((line) => line.trim());
  const rules = [...lines.filter((line) => line && !line.startsWith("#")), "templates/.?*"].map(parseRule);
  return (path, isFolder) => rules.some((rule) => rule(path, isFolder));
}
