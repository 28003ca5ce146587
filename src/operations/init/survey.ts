import { existsSync, readFileSync } from "node:fs";
import { dirname, extname, join, normalize } from "node:path";
import { globSync } from "tinyglobby";
import { parseYaml } from "../../core/yaml/load.ts";
import { MANIFESTS } from "../../plan/target.ts";
import { type Environment, findEnvironments, stem } from "./inventories.ts";
import { withoutAliases } from "./links.ts";
import { adviseOnRoles } from "./roles.ts";

/** One environment of an Ansible repository. */
export interface FoundInventory extends Environment {
  readonly vars: readonly string[];
}

/** What a repository already holds. Paths are relative to it. */
export interface Survey {
  /** All that is not hidden, installed or a part of a role. */
  readonly files: readonly string[];
  readonly inventories: readonly FoundInventory[];
  /** Globs, or files where a glob would take in too much. */
  readonly specs: readonly string[];
  readonly templates: Readonly<Record<string, string>>;
  readonly manifest?: string;
  /** The folders of its charts, but for those inside another. */
  readonly charts: readonly string[];
  /** What to do about each of its roles. */
  readonly roles: readonly string[];
}

const NOT_ITS_OWN = ["**/{node_modules,roles,collections,ansible_collections,venv,.*}/**"];
const NOT_SPECS = /(^|\/)(charts|group_vars|host_vars|vars|defaults|values)\//;
const DEEPEST = 8;

function findInventories(root: string, files: readonly string[]): FoundInventory[] {
  const all = findEnvironments(root, files);
  const vars = files.filter((file) => /^vars\/([^/]+\/)?[^/]+\.ya?ml$/.test(file));
  const environmentOf = (file: string): string =>
    dirname(file) === "vars" ? stem(file) : dirname(file).slice("vars/".length);
  const shared = vars.filter((file) => dirname(file) === "vars" && !all.some(({ name }) => name === stem(file)));
  return all.map((each) => ({
    ...each,
    vars: [...shared, ...vars.filter((file) => environmentOf(file) === each.name)],
  }));
}

/** The fragments that a file imports, or `undefined` if it is not a spec. */
function tryImportsOf(root: string, file: string): string[] | undefined {
  const text = readFileSync(join(root, file), "utf8");
  if (!/^\uFEFF?(\{\s*)?["']?service["']? *:/m.test(text)) return undefined;
  try {
    const data = parseYaml(text, { file, strict: true });
    const service = data instanceof Map ? data.get("service") : undefined;
    if (!(data instanceof Map && service instanceof Map)) return undefined;
    // Chart values often have a `service:` too, but with no `group`.
    const hasOthers = [...data.keys()].some((key) => key !== "service" && !String(key).startsWith("x-"));
    if (!service.has("group") && (hasOthers || service.has("port") || service.has("type"))) return undefined;
    return [service.get("spec_import") ?? []].flat().map((path) => normalize(join(dirname(file), String(path))));
  } catch {
    // A broken spec is still a spec: the first build says what is wrong with it.
    return [];
  }
}

function findSpecs(root: string, files: readonly string[]): string[] {
  const imports = new Map(files.map((file) => [file, tryImportsOf(root, file)]));
  const fragments = new Set([...imports.values()].flatMap((each) => each ?? []));
  return files.filter((file) => imports.get(file) && !fragments.has(file) && !/(^|\/)fragments\//.test(file));
}

function asGlobs(specs: readonly string[], files: readonly string[]): string[] {
  const globOf = (file: string): string => join(dirname(file), `*${extname(file)}`);
  const isWhole = (glob: string): boolean => files.every((file) => globOf(file) !== glob || specs.includes(file));
  return [...new Set(specs.map((file) => (isWhole(globOf(file)) ? globOf(file) : file)))];
}

export function survey(root: string): Survey {
  const files = withoutAliases(root, globSync("**", { cwd: root, ignore: NOT_ITS_OWN, deep: DEEPEST })).sort();
  const allCharts = files.filter((file) => /(^|\/)Chart\.yaml$/.test(file)).map((file) => dirname(file));
  const isInChart = (path: string): boolean =>
    allCharts.some((chart) => path !== chart && (chart === "." || path.startsWith(`${chart}/`)));
  const others = files.filter((file) => !isInChart(file));
  const specs = findSpecs(
    root,
    others.filter((file) => /\.ya?ml$/.test(file) && !NOT_SPECS.test(file)),
  );
  const templates = ["environment", "secrets", "unit"].map((kind) => [kind, `templates/${kind}.j2`] as const);
  return {
    files,
    inventories: findInventories(root, others),
    specs: asGlobs(specs, files),
    templates: Object.fromEntries(templates.filter(([, path]) => existsSync(join(root, path)))),
    manifest: MANIFESTS.find((name) => existsSync(join(root, name))),
    charts: allCharts.filter((chart) => !isInChart(chart)),
    roles: adviseOnRoles(root, specs),
  };
}
