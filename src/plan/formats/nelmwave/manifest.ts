import { join } from "node:path";
import { diffLines } from "diff";
import type { DataMap } from "../../../core/data.ts";
import { type Origin, SpecwaveError, throwIfAny } from "../../../core/errors.ts";
import { readText } from "../../../core/files.ts";
import { plainText } from "../../../core/secret.ts";
import { parseYaml } from "../../../core/yaml/load.ts";
import { resolvePlain } from "../../../gotemplate/formats/yaml-scalar.ts";
import { scramble, secretKeys } from "../../../releases/build/printed.ts";
import { renderManifest } from "../../../sources/template.ts";
import { normalize } from "../../normalize.ts";
import { manifestSchema } from "../../schema.ts";
import { requireMap, type Stack } from "../../stack.ts";
import type { Target } from "../../target.ts";
import { hidePrintedSets, hideSets, refuseExposedSecrets, unspeltKeys } from "./secrets.ts";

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

/** Reads a nelmwave manifest: rendered first if it is a template, then parsed as Go parses YAML. */
export async function loadManifest(target: Target): Promise<Stack> {
  const { root, file } = target;
  const template = readText(join(root, file), { label: file });
  const { content, printedSecrets, printedEnvironment, isWhollySecret, hasSecretKeys } = /\.(tpl|tmpl)$/.test(file)
    ? await renderManifest(template, { root, file })
    : {
        content: plainText(template),
        printedSecrets: [],
        printedEnvironment: [],
        isWhollySecret: false,
        hasSecretKeys: false,
      };
  const { text } = content;
  const relocate = relocator(template, text);
  const parse = (yaml: string, resolve: typeof resolvePlain = (scalar) => scalar): DataMap => {
    try {
      return requireMap(parseYaml(yaml, { file, strict: true, resolvePlain: resolve }), file, "give it `releases`");
    } catch (error) {
      if (!(error instanceof SpecwaveError)) throw error;
      throw new SpecwaveError(
        error.problems.map((problem) => ({ ...problem, at: problem.at && relocate(problem.at) })),
      );
    }
  };
  const written = parse(text);
  if (printedSecrets.length > 0) {
    const printed = { text, secrets: printedSecrets };
    refuseExposedSecrets(written, parse(scramble(printed)), relocate);
    throwIfAny(secretKeys(printed, (line) => relocate({ file, line })));
  }
  const data = normalize(manifestSchema, parse(text, resolvePlain), { written, relocate });
  if (isWhollySecret) hideSets(data);
  else hidePrintedSets(data, content, printedEnvironment);
  return { target, data, at: { file }, ...(hasSecretKeys && { secretKeys: unspeltKeys(content, template) }) };
}
