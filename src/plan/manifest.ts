import { join } from "node:path";
import { diffLines } from "diff";
import { type DataMap, mapAt } from "../core/data.ts";
import { type Origin, SpecwaveError } from "../core/errors.ts";
import { readText } from "../core/files.ts";
import { plainText, secret } from "../core/secret.ts";
import { parseYaml } from "../core/yaml/load.ts";
import { resolvePlain } from "../gotemplate/formats/yaml-scalar.ts";
import { renderManifest } from "../releases/sources/template.ts";
import { normalize } from "./normalize.ts";
import { manifestSchema } from "./schema.ts";
import { requireMap, type Stack } from "./stack.ts";
import type { Target } from "./target.ts";

/** For each rendered line, the template's line that it most likely came from. */
function templateLines(template: string, rendered: string): number[] {
  const lines: number[] = [];
  let next = 1;
  let removed = 0;
  for (const change of diffLines(template, rendered, { stripTrailingCr: true, timeout: 2000 }) ?? []) {
    const first = change.added ? next - removed : next;
    const last = change.added ? Math.max(first, next - 1) : Number.POSITIVE_INFINITY;
    if (!change.removed) for (let index = 0; index < change.count; index++) lines.push(Math.min(first + index, last));
    if (!change.added) next += change.count;
    removed = change.removed ? change.count : 0;
  }
  return lines;
}

function relocator(template: string, rendered: string): (origin: Origin) => Origin {
  let lines: number[] | undefined;
  return (origin) => {
    if (origin.line === undefined || template === rendered) return origin;
    lines ??= templateLines(template, rendered);
    return { ...origin, line: lines[origin.line - 1] ?? lines.at(-1) };
  };
}

/** A manifest that read a secret may have put it in any value. Names and labels cannot be hidden; `sets` can. */
function hideSets(data: DataMap): void {
  for (const release of [mapAt(data, "Release"), ...mapAt(data, "releases").values()]) {
    const sets = release instanceof Map ? mapAt(release, "sets") : new Map();
    const hide = (map: DataMap): void => {
      for (const [key, value] of map) {
        // Maps stay open, so that they still merge with their defaults.
        if (value instanceof Map) hide(value);
        else map.set(key, secret(value));
      }
    };
    hide(sets);
  }
}

/** Reads a nelmwave manifest: rendered first if it is a template, then parsed as Go parses YAML. */
export async function loadManifest(target: Target): Promise<Stack> {
  const { root, file } = target;
  const template = readText(join(root, file), { label: file });
  const { text, secrets } = /\.(tpl|tmpl)$/.test(file)
    ? await renderManifest(template, { root, file })
    : plainText(template);
  const relocate = relocator(template, text);
  const parse = (resolve: (scalar: string) => ReturnType<typeof resolvePlain>): DataMap => {
    try {
      return requireMap(parseYaml(text, { file, strict: true, resolvePlain: resolve }), file, "give it `releases`");
    } catch (error) {
      if (!(error instanceof SpecwaveError)) throw error;
      throw new SpecwaveError(
        error.problems.map((problem) => ({ ...problem, at: problem.at && relocate(problem.at) })),
      );
    }
  };
  const data = normalize(manifestSchema, parse(resolvePlain), { written: parse((scalar) => scalar), relocate });
  if (secrets.length > 0) hideSets(data);
  return { target, data, at: { file } };
}
