// Bundles src/ into dist/, as ES modules and as CommonJS. `--types` adds the declarations, which take longer.
// `--readable` keeps the layout, for a profiler or a debugger.
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { type BuildOptions, build } from "esbuild";
import { replaceFolder } from "../src/core/files.ts";
import { packageRoot } from "../src/core/install.ts";
import { keepTogether } from "./chunks.ts";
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
async function bundleModules(outdir: string): Promise<unknown> {
  // Bundled CommonJS packages call `require` for Node's own modules.
  const js = 'import { createRequire as _cr } from "node:module"; const require = _cr(import.meta.url);';
  const entryPoints = { ...LIBRARIES, ...PROGRAMS };
  const options: BuildOptions = { ...common, entryPoints, outdir, format: "esm", splitting: true, banner: { js } };
  const minifyWhitespace = !process.argv.includes("--readable");
  return build({ ...options, minifyWhitespace, plugins: [await keepTogether(CHUNKS, options)] });
}

function bundleCommonJs(outdir: string): Promise<unknown> {
  return build({
    ...common,
    entryPoints: LIBRARIES,
    outdir,
    format: "cjs",
    outExtension: { ".js": ".cjs" },
    define: { "import.meta.url": "_moduleUrl" },
    banner: { js: '"use strict"; const _moduleUrl = require("node:url").pathToFileURL(__filename).href;' },
  });
}

/** A thread starts sooner from CommonJS. */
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
  await Promise.all([bundleModules(dist), bundleCommonJs(join(dist, "cjs")), bundleKeyThread(dist)]);
  if (process.argv.includes("--types")) writeDeclarations(join(dist, "types"));
});
