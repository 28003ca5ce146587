import { mkdtempSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { isBuiltin } from "node:module";
import { tmpdir } from "node:os";
import { dirname, join, relative, resolve, sep } from "node:path";
import { pathToFileURL } from "node:url";
import { build, type Message, type Plugin, transform } from "esbuild";
import { messageOf, type Problem, SpecwaveError } from "../../../core/errors.ts";
import { displayPath, readText } from "../../../core/files.ts";
import { packageRoot } from "../../../core/install.ts";
import { placeOfError } from "./to-data.ts";

export interface ScriptOptions {
  readonly root: string;
  /** The project whose `node_modules` to use, when `root` is a copy of it at another revision. */
  readonly modulesFrom?: string;
  /** JavaScript that takes the place of some of the user's files, by their paths. */
  readonly standIns?: Readonly<Record<string, string>>;
}

const external = (path: string): { path: string; external: true } => ({
  path: pathToFileURL(path).href,
  external: true,
});

/** Packages stay where they are, and "specwave" is the running one, so a project needs no install of its own. */
const packages = ({ root, modulesFrom = root }: ScriptOptions): Plugin => ({
  name: "packages",
  setup(bundler) {
    bundler.onResolve({ filter: /^[^./]/ }, async ({ path, kind, resolveDir, pluginData }) => {
      if (pluginData || isBuiltin(path)) return undefined;
      const [own, entry = "index"] = /^specwave(?:\/(ansible|gotemplate|testing|pulumi))?$/.exec(path) ?? [];
      const from = resolve(modulesFrom, relative(root, resolveDir));
      const found = own
        ? join(packageRoot(), "dist", `${entry}.js`)
        : (await bundler.resolve(path, { kind, resolveDir: from, pluginData: true })).path;
      if (!own && !found.includes(`${sep}node_modules${sep}`)) return undefined;
      if (kind !== "require-call") return external(found);
      return { path: own ? join(packageRoot(), "dist", "cjs", `${entry}.cjs`) : found, external: true };
    });
  },
});

/** The user's files are bundled into one, so each is told where it really lies. */
const ownFiles = ({ root }: ScriptOptions): Plugin => ({
  name: "own files",
  setup(bundler) {
    bundler.onLoad({ filter: /\.([cm]?[jt]s|json)$/ }, async ({ path }) => {
      const text = readText(path, { label: displayPath(root, path) });
      if (path.endsWith(".json")) return { contents: text, loader: "json" };
      const loader = path.endsWith("ts") ? "ts" : "js";
      if (!/import\.meta|__(dir|file)name/.test(text)) return { contents: text, loader };
      const { code } = await transform(text, {
        loader,
        sourcefile: path,
        sourcemap: "inline",
        sourcesContent: false,
        define: {
          "import.meta.url": JSON.stringify(pathToFileURL(path).href),
          "import.meta.filename": JSON.stringify(path),
          "import.meta.dirname": JSON.stringify(dirname(path)),
          __filename: JSON.stringify(path),
          __dirname: JSON.stringify(dirname(path)),
        },
      });
      return { contents: code };
    });
  },
});

const standInFiles = ({ standIns = {} }: ScriptOptions): Plugin => ({
  name: "stand-ins",
  setup(bundler) {
    const bare = (path: string): string => path.replace(/\.[cm]?[jt]s$/, "");
    bundler.onResolve({ filter: /^\./ }, ({ path, resolveDir }) => {
      const found = Object.keys(standIns).find((each) => bare(each) === bare(resolve(resolveDir, path)));
      return found ? { path: found, namespace: "stand-in" } : undefined;
    });
    bundler.onLoad({ filter: /./, namespace: "stand-in" }, ({ path }) => ({ contents: standIns[path] }));
  },
});

const isFailure = (error: unknown): error is { errors: Message[] } => error instanceof Error && "errors" in error;

function compileProblems({ text, location, detail }: Message, root: string): readonly Problem[] {
  if (detail instanceof SpecwaveError) return detail.problems;
  if (isFailure(detail)) return detail.errors.flatMap((message) => compileProblems(message, root));
  const at = location
    ? { file: displayPath(root, location.file), line: location.line, column: location.column + 1 }
    : undefined;
  const hint = text.startsWith("Could not resolve") ? "check the path, or install the package" : undefined;
  return [{ at, message: text, hint }];
}

async function compile(file: string, outfile: string, options: ScriptOptions): Promise<void> {
  const entry = resolve(options.root, file);
  await build({
    absWorkingDir: options.root,
    entryPoints: [entry],
    outfile,
    bundle: true,
    format: "esm",
    platform: "node",
    sourcemap: "inline",
    sourcesContent: false,
    banner: {
      js: `import { createRequire as _cr } from "node:module"; const require = _cr(${JSON.stringify(entry)});`,
    },
    plugins: [...(options.standIns ? [standInFiles(options)] : []), packages(options), ownFiles(options)],
    logLevel: "silent",
  }).catch((error: unknown) => {
    throw isFailure(error)
      ? new SpecwaveError(error.errors.flatMap((each) => compileProblems(each, options.root)))
      : error;
  });
}

export interface Script {
  readonly exports: Record<string, unknown>;
  /** The script and the user's files that it imports, as they ran. */
  readonly code: string;
}

/** Runs a TypeScript or JavaScript file afresh, with no compile step for its author. */
export async function runScript(file: string, options: ScriptOptions): Promise<Script> {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "specwave-")));
  const outfile = join(folder, "stack.mjs");
  const mapped = process.sourceMapsEnabled;
  try {
    await compile(file, outfile, options);
    process.setSourceMapsEnabled(true);
    const exports = await import(pathToFileURL(outfile).href).catch((error: unknown) => {
      throw new SpecwaveError({
        at: placeOfError(error, { ...options, file }),
        message: `this script failed: ${messageOf(error)}`,
      });
    });
    return { exports, code: readFileSync(outfile, "utf8") };
  } finally {
    process.setSourceMapsEnabled(mapped);
    rmSync(folder, { recursive: true, force: true });
  }
}
