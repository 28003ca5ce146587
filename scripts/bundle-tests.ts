import { join, resolve } from "node:path";
import { build } from "esbuild";

/**
 * Compiles test files, with all that they import, into `folder`, and gives each result's path.
 * Through tsx, every file would take about two seconds of CPU time to load the same sources again.
 * The folder must lie in the checkout, where the packages and the package's root are found.
 */
export async function bundleTests(files: readonly string[], folder: string): Promise<string[]> {
  await build({
    entryPoints: [...files],
    outbase: ".",
    outdir: folder,
    bundle: true,
    splitting: true,
    packages: "external",
    format: "esm",
    platform: "node",
    target: "node20",
    keepNames: true,
    sourcemap: true,
    sourcesContent: false,
    logLevel: "error",
  });
  return files.map((file) => resolve(join(folder, file.replace(/\.ts$/, ".js"))));
}
