// Helm gives a chart an integer only through `--set`, and no secret may go on a command line. So a secret integer
// travels in the values document, where Helm makes it a float, and a template that runs first makes it an integer again.
import type { JsonObject, Path } from "../../core/secret.ts";
import { valueAt } from "../../kube/manifest.ts";
import type { ChartFiles } from "./archive.ts";

const NAME = "specwave.integers";

/** An action that puts the result of `expression` at `path`. A list cannot be changed, so it is made anew. */
function assignment(path: Path, expression: string): string {
  const [parent, step] = [path.slice(0, -1), path.at(-1)];
  if (typeof step === "string") return `{{ $_ := set ${lookup(parent)} ${JSON.stringify(step)} ${expression} }}`;
  const [list, index] = [lookup(parent), Number(step)];
  return assignment(parent, `(concat (slice ${list} 0 ${index}) (list ${expression}) (slice ${list} ${index + 1}))`);
}

const lookup = (path: Path): string => `(index .Values ${path.map((step) => JSON.stringify(step)).join(" ")})`;

function conversion(json: JsonObject, path: Path): string {
  const steps = path.map((step, depth) =>
    Array.isArray(valueAt(json, ...path.slice(0, depth))) ? Number(step) : String(step),
  );
  return assignment(steps, `(int64 ${lookup(steps)})`);
}

/** The file to add to a chart so that the values at `paths` are integers. It names them, and holds none of them. */
export function integersTemplate(files: ChartFiles, json: JsonObject, paths: readonly Path[]): [string, Buffer] {
  const conversions = (some: readonly Path[]): string => some.map((path) => conversion(json, path)).join("");
  // Each subchart has its own copy of the globals.
  const globals = conversions(paths.filter(([first]) => first === "global"));
  const subcharts = `{{ range .Subcharts }}{{ include "${NAME}" . }}{{ end }}`;
  const text = `{{ define "${NAME}" }}${globals}${subcharts}{{ end }}${conversions(paths)}${subcharts}`;
  // Helm runs the deepest template first.
  const depth = [...files.keys()].reduce((most, path) => Math.max(most, path.split("/").length), 0);
  return [`templates/${"first/".repeat(depth)}${NAME}.yaml`, Buffer.from(text)];
}
