// Bundles src/ into dist/ as CommonJS. `import` gets the same copy, through a file of re-exports.
// `--types` adds the declarations, which take longer. `--readable` keeps the layout, for a profiler or a debugger.
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { basename, join } from "node:path";
import { type BuildOptions, build } from "esbuild";
import { replaceFolder, writeAtomically } from "../src/core/files.ts";
import { packageRoot } from "../src/core/install.ts";
import { keepTogether } from "./chunks.ts";
import { toCommonJs } from "./commonjs.ts";
import { assembleLanes } from "./sha256-lanes.ts";

const LIBRARIES = {
  index: "src/index.ts",
  ansible: "src/ansible/index.ts",
  gotemplate: "src/gotemplate/index.ts",
  pulumi: "src/components/index.ts",
};
const PROGRAMS = { cli: "src/cli/main.ts", provider: "src/provider/main.ts" };

/** These load on every run, and a few chunks load much faster than their many files. */
const BUNDLED = ["commander", "diff", "js-yaml", "nunjucks", "zod"];

/** What every command needs, and then the layers of what every render needs. */
const CHUNKS = [
  [
    "core/data",
    "core/exec",
    "core/install",
    "core/prose",
    "core/suggest",
    "core/version",
    "graph/labels",
    "cli/options",
  ],
  ["core/yaml/load", "ansible/config", "ansible/vault/keyring"],
  ["ansible/engine", "ansible/extra-vars", "ansible/inventory/load", "ansible/settings", "ansible/vars-file"],
  ["plan/schema"],
  ["specs/open", "plan/build", "plan/load", "graph/select"],
].map((names) => names.map((name) => `src/${name}.ts`));

const root = packageRoot();
const manifest = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
const packages = Object.keys({ ...manifest.dependencies, ...manifest.devDependencies, ...manifest.peerDependencies });

const common: BuildOptions = {
  absWorkingDir: root,
  bundle: true,
  platform: "node",
  target: "node20",
  external: packages.filter((name) => !BUNDLED.includes(name)),
  logLevel: "warning",
};

/** Each command is a chunk of its own, so the CLI loads only what it runs. */
async function bundle(dist: string): Promise<void> {
  const options: BuildOptions = {
    ...common,
    entryPoints: { ...LIBRARIES, ...PROGRAMS },
    outdir: join(dist, "cjs"),
    outExtension: { ".js": ".cjs" },
    format: "esm",
    splitting: true,
  };
  const plugins = [await keepTogether(CHUNKS, options)];
  const { outputFiles, metafile } = await build({ ...options, plugins, write: false, metafile: true });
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

async function bundleKeyThread(dist: string): Promise<void> {
  const entryPoints = ["src/ansible/vault/guesses/thread.ts"];
  await build({ ...common, entryPoints, outfile: join(dist, "key-thread.cjs"), format: "cjs" });
  writeFileSync(join(dist, "sha256-lanes.wasm"), await assembleLanes());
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
  await Promise.all([bundle(dist), bundleKeyThread(dist)]);
  if (process.argv.includes("--types")) writeDeclarations(join(dist, "types"));
});
