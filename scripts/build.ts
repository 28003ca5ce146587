// Bundles src/ into dist/. Each command is a chunk of its own, so the CLI loads only what it runs.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { replaceFolder } from "../src/core/files.ts";
import { packageRoot } from "../src/core/install.ts";

const ENTRIES = {
  index: "src/index.ts",
  ansible: "src/ansible/index.ts",
  gotemplate: "src/gotemplate/index.ts",
  pulumi: "src/components/index.ts",
  cli: "src/cli/main.ts",
  provider: "src/provider/main.ts",
};

/** These load on every run, and a few chunks load much faster than their many files. */
const BUNDLED = ["commander", "diff", "js-yaml", "nunjucks", "tinyglobby", "zod"];

const root = packageRoot();
const manifest = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
const external = Object.keys({ ...manifest.dependencies, ...manifest.devDependencies, ...manifest.peerDependencies });

await replaceFolder(join(root, "dist"), async (outdir) => {
  await build({
    absWorkingDir: root,
    entryPoints: Object.fromEntries(Object.entries(ENTRIES).filter(([, file]) => existsSync(join(root, file)))),
    outdir,
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "node",
    target: "node20",
    external: external.filter((name) => !BUNDLED.includes(name)),
    // Bundled CommonJS packages call `require` for Node's own modules.
    banner: { js: 'import { createRequire as _cr } from "node:module"; const require = _cr(import.meta.url);' },
    logLevel: "warning",
  });
});
