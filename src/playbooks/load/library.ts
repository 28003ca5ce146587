// Loads a module of the user's. It needs no compile step, and no install in the project.
import { createRequire } from "node:module";
import type { BuildFailure, BuildResult } from "esbuild";
import { messageOf } from "../../core/errors.ts";
import * as api from "../index.ts";
import type { AnyModule } from "../module/define.ts";
import { Unplayable } from "./model.ts";
import type { Project } from "./project.ts";

const requireOurs = createRequire(import.meta.url);

function compile(file: string, root: string): BuildResult<{ write: false }> {
  const { buildSync }: typeof import("esbuild") = requireOurs("esbuild");
  try {
    return buildSync({
      absWorkingDir: root,
      entryPoints: [file],
      bundle: true,
      packages: "external",
      format: "cjs",
      platform: "node",
      write: false,
      logLevel: "silent",
    });
  } catch (error) {
    const { errors } = error as Partial<BuildFailure>;
    if (!errors) throw error;
    throw new Unplayable(
      errors.map(({ text, location }) => ({
        message: text,
        at: location ? { file: location.file, line: location.line } : { file },
      })),
    );
  }
}

/** Runs a TypeScript or JavaScript file of the project, and gives what it exports. */
export function loadScript(file: string, { config, label }: Project): Record<string, unknown> {
  const { outputFiles } = compile(file, config.root);
  const requireTheirs = createRequire(file);
  const load = (name: string): unknown =>
    name === "specwave/playbooks" ? api : /^zod(\/|$)/.test(name) ? requireOurs(name) : requireTheirs(name);
  const loaded = { exports: {} };
  try {
    new Function("require", "module", outputFiles[0]?.text ?? "")(load, loaded);
  } catch (error) {
    throw new Unplayable({
      at: { file: label(file) },
      message: `this failed to load: ${messageOf(error).split("\n")[0]}`,
    });
  }
  return loaded.exports;
}

export function loadOwnModule(file: string, project: Project): AnyModule {
  const module = loadScript(file, project).default as Partial<AnyModule> | undefined;
  if (typeof module?.run === "function" && module.args?._zod?.def.type === "object") return module as AnyModule;
  const hint = "write `export default defineModule({ args: z.object({ … }), run({ args, host }) { … } })`";
  throw new Unplayable({ at: { file: project.label(file) }, message: "this file exports no module", hint });
}
