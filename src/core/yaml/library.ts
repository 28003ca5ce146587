import { createRequire } from "node:module";

let loaded: typeof import("js-yaml") | undefined;

/** Loaded when first needed. Many projects keep to the YAML that common.ts reads. */
export function jsYaml(): typeof import("js-yaml") {
  loaded ??= createRequire(import.meta.url)("js-yaml") as typeof import("js-yaml");
  return loaded;
}
