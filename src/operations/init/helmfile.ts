// Finds a helmfile project and its environments. helmfile has no command that lists them, and running it runs hooks.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { globSync } from "tinyglobby";

/** Where helmfile itself looks. */
const USUAL = ["helmfile.yaml", "helmfile.yaml.gotmpl", "helmfile.d"];
const OTHERS = "{,*/}helmfile{.yaml,.yml,.yaml.gotmpl,.yml.gotmpl,.d}";
/** The lines of a top-level `environments`, with the template actions and comments among them. */
const BLOCK = /^\uFEFF?environments:(.*(?:(?:\r\n?|\n)(?:[ \t#{].*)?)*)/gm;
const KEY = /^([ \t]+)["']?(\w[\w.-]*)["']?:/gm;

export const HELMFILE_NOTE = "These stacks are read by running helmfile, so it must be on PATH, in CI too.";

function environmentsIn(text: string): string[] {
  return [...text.matchAll(BLOCK)].flatMap(([, block = ""]) => {
    if (/^\s*\{(?!\{)/.test(block.split("\n")[0] ?? "")) {
      let flat = block.slice(block.indexOf("{") + 1);
      while (/\{[^{}]*\}/.test(flat)) flat = flat.replace(/\{[^{}]*\}/g, "");
      return [...flat.matchAll(/(\w[\w.-]*)["']?\s*:/g)].map(([, name = ""]) => name);
    }
    const keys = [...block.matchAll(KEY)];
    return keys.filter(([, indent]) => indent === keys[0]?.[1]).map(([, , name = ""]) => name);
  });
}

/** The `helmfile` block of a stack for each environment, by the stack's name. It is empty where there is no helmfile. */
export function helmfileStacks(root: string): Record<string, { file?: string; environment: string }> {
  const find = (pattern: string, onlyFiles: boolean): string[] =>
    globSync(pattern, {
      cwd: root,
      onlyFiles,
      expandDirectories: false,
      ignore: ["**/{node_modules,charts}/**"],
      deep: 4,
    })
      .map((path) => path.replace(/\/$/, ""))
      .sort();
  const isUsual = USUAL.some((name) => existsSync(join(root, name)));
  const [file] = isUsual ? [] : find(OTHERS, false);
  if (!isUsual && !file) return {};
  // The environments are often in a file that the helmfile names under `bases`.
  const texts = find("**/*.{yaml,yml,gotmpl}", true).map(
    (path) => [path, readFileSync(join(root, path), "utf8")] as const,
  );
  const states = texts.filter(([path]) => /(^|\/)helmfile(\.d\/|\.ya?ml)/.test(path));
  const isBase = ([path]: readonly [string, string]): boolean =>
    states.some(
      ([, text]) => text.includes(path.split("/").at(-1) ?? "") || text.includes(`${path.split("/").at(-2)}/*`),
    );
  const names = [...new Set([...states, ...texts.filter(isBase)].flatMap(([, text]) => environmentsIn(text)))];
  return Object.fromEntries(
    (names.length > 0 ? names : ["default"]).map((name) => [name, { ...(file && { file }), environment: name }]),
  );
}
