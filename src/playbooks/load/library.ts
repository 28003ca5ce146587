// Loads a module of the user's. It needs no compile step, and no install in the project.
import { createRequire } from "node:module";
import { resolve } from "node:path";
import type { BuildFailure, BuildResult } from "esbuild";
import { messageOf } from "../../core/errors.ts";
import * as api from "../index.ts";
import type { AnyModule } from "../module/define.ts";
import { Unplayable } from "./model.ts";
import type { Project } from "./project.ts";

const requireOurs = createRequire(import.meta.url);

function compile(file: string, root: string): BuildResult<{ write: false; metafile: true }> {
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
      metafile: true,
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

/** Adds the files that the module is made of to `files`. */
export function loadOwnModule(file: string, { config, label }: Project, files: Set<string>): AnyModule {
  const { outputFiles, metafile } = compile(file, config.root);
  for (const input of Object.keys(metafile.inputs)) files.add(resolve(config.root, input));
  const requireTheirs = createRequire(file);
  const load = (name: string): unknown =>
    name === "specwave/playbooks" ? api : /^zod(\/|$)/.test(name) ? requireOurs(name) : requireTheirs(name);
  const loaded: { exports: { default?: Partial<AnyModule> } } = { exports: {} };
  const at = { file: label(file) };
  try {
    new Function("require", "module", outputFiles[0]?.text ?? "")(load, loaded);
  } catch (error) {
    throw new Unplayable({ at, message: `this module failed to load: ${messageOf(error).split("\n")[0]}` });
  }
  const module = loaded.exports.default;
  if (typeof module?.run === "function" && module.args?._zod?.def.type === "object") return module as AnyModule;
  const hint = "write `export default defineModule({ args: z.object({ … }), run({ args, host }) { … } })`";
  throw new Unplayable({ at, message: "this file exports no module", hint });
}
