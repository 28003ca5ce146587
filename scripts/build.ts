// Bundles src/ into dist/ as CommonJS. `import` gets the same copy, through a file of re-exports.
// `--types` adds the declarations, which take longer. `--readable` keeps the layout, for a profiler or a debugger.
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { basename, join } from "node:path";
import { build } from "esbuild";
import { replaceFolder, writeAtomically } from "../src/core/files.ts";
import { packageRoot } from "../src/core/install.ts";
import { toCommonJs } from "./commonjs.ts";

const LIBRARIES = {
  index: "src/index.ts",
  ansible: "src/ansible/index.ts",
  playbooks: "src/playbooks/index.ts",
  gotemplate: "src/gotemplate/index.ts",
  pulumi: "src/components/index.ts",
  testing: "src/testing/index.ts",
};
const PROGRAMS = { cli: "src/cli/main.ts", provider: "src/pulumi/provider/main.ts" };

/** These load on every run, and a few chunks load much faster than their many files. */
const BUNDLED = ["commander", "diff", "js-yaml", "nunjucks", "p-limit", "zod"];

const root = packageRoot();
const manifest = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
const packages = Object.keys({ ...manifest.dependencies, ...manifest.devDependencies, ...manifest.peerDependencies });

/** Each command is a chunk of its own, so the CLI loads only what it runs. */
async function bundle(dist: string): Promise<void> {
  const { outputFiles, metafile } = await build({
    absWorkingDir: root,
    bundle: true,
    platform: "node",
    target: "node20",
    external: packages.filter((name) => !BUNDLED.includes(name)),
    logLevel: "warning",
    entryPoints: { ...LIBRARIES, ...PROGRAMS },
    outdir: join(dist, "cjs"),
    outExtension: { ".js": ".cjs" },
    format: "esm",
    splitting: true,
    write: false,
    metafile: true,
  });
  const minifyWhitespace = !process.argv.includes("--readable");
  await Promise.all(
    outputFiles.map(async ({ path, text }) => {
      const isLibrary = basename(path, ".cjs") in LIBRARIES;
      writeAtomically(path, await toCommonJs(text, { isLibrary, minifyWhitespace }));
    }),
  );
  for (const [path, { exports }] of Object.entries(metafile.outputs)) {
    const name = basename(path, ".cjs");
    if (name in LIBRARIES)
      writeFileSync(join(dist, `${name}.js`), `export { ${exports.join(", ")} } from "./cjs/${name}.cjs";\n`);
  }
}

function writeDeclarations(outDir: string): void {
  const tsc = createRequire(import.meta.url).resolve("typescript/bin/tsc");
  execFileSync(process.execPath, [tsc, "-p", "scripts/tsconfig.types.json", "--outDir", outDir], {
    cwd: root,
    stdio: "inherit",
  });
  // Both kinds of project can import CommonJS declarations.
  writeFileSync(join(outDir, "package.json"), '{ "type": "commonjs" }\n');
}

await replaceFolder(join(root, "dist"), async (dist) => {
  await bundle(dist);
  if (process.argv.includes("--types")) writeDeclarations(join(dist, "types"));
});
