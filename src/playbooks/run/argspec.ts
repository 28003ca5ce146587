import { type DataMap, mapAt } from "../../core/data.ts";
import { SpecwaveError } from "../../core/errors.ts";
import type { Play } from "../load/model.ts";
import type { RunState } from "./state.ts";

/** What `validate_argspec` checks a play's variables against. It is in NAME.meta.yml, beside the playbook NAME.yml. */
export function argumentSpecOf(run: RunState, play: Play): { name: string; options: DataMap } | undefined {
  const { keywords, context } = play;
  const written = keywords.get("validate_argspec");
  const evaluator = run.evaluator({ play, context });
  const value = evaluator.value(written);
  if (!written || !value) return undefined;
  const { at } = written;
  const name = value === true ? evaluator.text(keywords.get("name")) : String(value);
  if (!name) throw new SpecwaveError({ at, message: "`validate_argspec: true` needs a play with a name" });
  const stem = `${context.files.at(-1)?.replace(/\.\w+$/, "")}.meta`;
  const [file] = run.project.findYaml(stem, false);
  const specs = file === undefined ? new Map() : mapAt(run.project.readVariables(file, at), "argument_specs");
  if (specs.has(name)) return { name, options: mapAt(mapAt(specs, name), "options") };
  throw new SpecwaveError({
    at,
    message: `there is no argument spec named "${name}"`,
    hint: `put it under argument_specs in ${run.project.label(file ?? `${stem}.yml`)}`,
  });
}
