import { join } from "node:path";
import { readText } from "../core/files.ts";
import { parseYaml } from "../core/yaml/load.ts";
import type { StackConfigValues } from "./config.ts";
import { markEnvironment } from "./formats/typescript/environment.ts";
import { scriptToData } from "./formats/typescript/to-data.ts";
import { normalize } from "./normalize.ts";
import { stackSchema } from "./schema.ts";
import { requireMap, type Stack } from "./stack.ts";
import type { StackFunction } from "./stack-types.ts";
import type { Target } from "./target.ts";

export interface LoadOptions {
  /** The project whose `node_modules` a TypeScript stack uses, when it lies in a copy at another revision. */
  readonly modulesFrom?: string;
  /** JavaScript that takes the place of some of the files that a TypeScript stack imports, by their paths. */
  readonly standIns?: Readonly<Record<string, string>>;
  /** The stack's Pulumi config, where that is at hand. By default it is read from the files. */
  readonly config?: StackConfigValues;
  /** Opens the secrets of those files. Without it, they get placeholders. */
  askPulumi?(): Promise<StackConfigValues>;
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

/** As `stackFromConfig`, but the value may be a function of the stack's config and inputs. */
export async function stackFromScript(
  value: unknown,
  target: Target,
  options: LoadOptions = {},
  code = "",
): Promise<Stack> {
  if (typeof value !== "function") return stackFromConfig(value, target, code);
  return (await import("./formats/typescript/function.ts")).callStack(
    value as StackFunction,
    target,
    options,
    (filled) => stackFromConfig(filled, target, code),
  );
}

function loadYamlStack(target: Target): Stack {
  const { root, file } = target;
  const text = readText(join(root, file), { label: file });
  const data = requireMap(parseYaml(text, { file, strict: true }), file, "give it `releases`, `services` or `tasks`");
  const written = parseYaml(text, { file, strict: true, resolvePlain: (scalar) => scalar });
  return { target, data: normalize(stackSchema, data, { written }), at: { file } };
}

/** Reads a stack in any of its forms. `openStack` checks it. */
export async function loadStack(target: Target, options: LoadOptions = {}): Promise<Stack> {
  const { modulesFrom } = options;
  if (target.kind === "yaml") return { ...loadYamlStack(target), modulesFrom };
  if (target.kind === "manifest") return (await import("./formats/nelmwave/manifest.ts")).loadManifest(target);
  const { runScript } = await import("./formats/typescript/run.ts");
  const { exports, code } = await runScript(target.file, { ...options, root: target.root });
  return { ...(await stackFromScript(await exports.default, target, options, code)), modulesFrom };
}
