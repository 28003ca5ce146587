import { join } from "node:path";
import { readText } from "../core/files.ts";
import { parseYaml } from "../core/yaml/load.ts";
import { markEnvironment } from "./formats/typescript/environment.ts";
import { scriptToData } from "./formats/typescript/to-data.ts";
import { normalize } from "./normalize.ts";
import { stackSchema } from "./schema.ts";
import { requireMap, type Stack } from "./stack.ts";
import type { Target } from "./target.ts";

export interface LoadOptions {
  /** The project whose `node_modules` a TypeScript stack uses, when it lies in a copy at another revision. */
  readonly modulesFrom?: string;
}

/** A stack from a value that a program already holds. `target.file` is where errors point when nothing nearer is known. */
export function stackFromConfig(config: unknown, target: Target, code = ""): Stack {
  const data = requireMap(
    scriptToData(config, target),
    target.file,
    "end the file with: export default defineStack({ … })",
  );
  markEnvironment(data, code);
  return { target, data: normalize(stackSchema, data), at: { file: target.file } };
}

function loadYamlStack(target: Target): Stack {
  const { root, file } = target;
  const text = readText(join(root, file), { label: file });
  const data = requireMap(parseYaml(text, { file, strict: true }), file, "give it `releases`, `services` or `tasks`");
  const written = parseYaml(text, { file, strict: true, resolvePlain: (scalar) => scalar });
  return { target, data: normalize(stackSchema, data, { written }), at: { file } };
}

/** Reads a stack in any of its forms. `openStack` checks it. */
export async function loadStack(target: Target, { modulesFrom }: LoadOptions = {}): Promise<Stack> {
  if (target.kind === "yaml") return { ...loadYamlStack(target), modulesFrom };
  if (target.kind === "manifest") return (await import("./formats/nelmwave/manifest.ts")).loadManifest(target);
  const { runScript } = await import("./formats/typescript/run.ts");
  const { exports, code } = await runScript(target.file, { root: target.root, modulesFrom });
  return { ...stackFromConfig(await exports.default, target, code), modulesFrom };
}
