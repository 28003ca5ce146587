// Node loads CommonJS sooner than ES modules, but esbuild splits only ES modules into chunks. This converts each chunk.
import { transform } from "esbuild";

const LAZY_CHUNK = /\bimport\(("\.\/[^"]+\.cjs")\)/g;
const MODULE_URL = 'const _moduleUrl = require("node:url").pathToFileURL(__filename).href;';
/** esbuild puts two getters before each export. No export of ours is ever assigned again. */
const PLAIN_EXPORTS = "module.exports = { ...module.exports };";

/** `import()` stays for all but chunks: a package may be an ES module alone, and so may a user's file. */
export async function toCommonJs(
  chunk: string,
  { isLibrary, minifyWhitespace }: { readonly isLibrary: boolean; readonly minifyWhitespace: boolean },
): Promise<string> {
  const { code } = await transform(chunk.replace(LAZY_CHUNK, "Promise.resolve().then(() => require($1))"), {
    // By this name, a default import gets all of `module.exports`, as it does in Node.
    sourcefile: "chunk.mjs",
    format: "cjs",
    platform: "node",
    target: "node20",
    minifyWhitespace,
    define: { "import.meta.url": "_moduleUrl" },
    banner: chunk.includes("import.meta.url") ? `"use strict"; ${MODULE_URL}` : '"use strict";',
    footer: isLibrary ? "" : PLAIN_EXPORTS,
  });
  return code;
}
