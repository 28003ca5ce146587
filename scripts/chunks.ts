// esbuild makes a chunk for each set of entry points that reach a file, which splits the renderer into dozens, and
// Node takes most of a millisecond to load each. Files stay together if whoever reaches one reaches them all.
import { readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { type BuildOptions, build, type Metafile, type Plugin } from "esbuild";

type Inputs = Metafile["inputs"];

const staticImports = (inputs: Inputs, file: string): string[] =>
  (inputs[file]?.imports ?? []).flatMap(({ path, kind, external }) =>
    external || kind === "dynamic-import" ? [] : path,
  );

function closureOf(inputs: Inputs, roots: readonly string[]): Set<string> {
  const files = new Set(roots);
  for (const file of files) for (const path of staticImports(inputs, file)) files.add(path);
  return files;
}

/** Keeps each group of roots in one chunk with all that it imports. A file belongs to the first group that has it. */
export async function keepTogether(groups: readonly (readonly string[])[], options: BuildOptions): Promise<Plugin> {
  const { inputs } = (await build({ ...options, write: false, metafile: true })).metafile;
  const closures = groups.map((roots) => closureOf(inputs, roots));
  const groupOf = (file: string): number => closures.findIndex((members) => members.has(file));
  const root = options.absWorkingDir ?? process.cwd();
  const importsOf = (files: readonly string[]): string =>
    files.map((file) => `import ${JSON.stringify(join(root, file))};`).join("");
  return {
    name: "keep together",
    setup(bundler) {
      // An `import()` of one file of a group would make an entry point that reaches only a part of it.
      bundler.onResolve({ filter: /^\..*\.ts$/ }, ({ path, kind, resolveDir }) => {
        const file = relative(root, join(resolveDir, path));
        return kind === "dynamic-import" && groupOf(file) >= 0 ? { path: file, namespace: "whole" } : undefined;
      });
      bundler.onLoad({ filter: /./, namespace: "whole" }, ({ path }) => ({
        contents: `${importsOf(groups[groupOf(path)] ?? [])} export * from ${JSON.stringify(join(root, path))};`,
        resolveDir: root,
      }));
      bundler.onLoad({ filter: /\.ts$/ }, ({ path }) => {
        const file = relative(root, path);
        const entered = new Set(staticImports(inputs, file).map(groupOf));
        const roots = groups.filter((_, index) => entered.has(index) && index !== groupOf(file)).flat();
        return { contents: importsOf(roots) + readFileSync(path, "utf8"), loader: "ts" };
      });
    },
  };
}
