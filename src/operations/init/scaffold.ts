import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { dump } from "js-yaml";
import { globSync } from "tinyglobby";
import { packageRoot, readTemplate } from "../../core/install.ts";
import { listTargets } from "../../plan/target.ts";
import { HELMFILE_NOTE, helmfileStacks } from "./helmfile.ts";
import { pluginPath } from "./plugin.ts";
import { type Survey, survey } from "./survey.ts";
import { type CiChoice, ciFiles } from "./workflows.ts";

/** Text by path, relative to the project. */
export type Files = Readonly<Record<string, string>>;

export interface Scaffold {
  readonly files: Files;
  readonly stacks: readonly string[];
  /** What is left for the user to do. */
  readonly notes: readonly string[];
}

const PROGRAM = `import { Platform } from "specwave/pulumi";

// Deploys the file in this folder that has the Pulumi stack's name.
new Platform("platform");
`;

const HOUSEKEEPING =
  /^(README|LICEN[CS]E|package(-lock)?\.json$|(pnpm-lock|Pulumi)\.ya?ml$|yarn\.lock$|tsconfig\.json$|specwave.*\.tgz$)/i;

function exampleFiles(): Files {
  const names = globSync("**", { cwd: join(packageRoot(), "templates", "example") }).sort();
  return Object.fromEntries(names.map((name) => [name, readTemplate(`example/${name}`)]));
}

function stackFile(stack: object): string {
  return `# yaml-language-server: $schema=../node_modules/specwave/schemas/stack.json\n${dump(stack, { lineWidth: -1 })}`;
}

const oneOrMany = (items: readonly string[]): string | readonly string[] => (items.length === 1 && items[0]) || items;

function stacksFor(
  { inventories, specs, templates, manifest }: Survey,
  helmfiles: ReturnType<typeof helmfileStacks>,
): Files {
  // Several stacks cannot all own the manifest's releases.
  const together = inventories.length === 1;
  const files = inventories.map(({ name, sources, vars }) => {
    const services = {
      inventory: oneOrMany(sources),
      specs: specs.length > 0 ? oneOrMany(specs) : [],
      ...(vars.length > 0 && { vars }),
      ...(Object.keys(templates).length > 0 && { templates }),
    };
    return [
      `stacks/${name}.yml`,
      stackFile({
        ...(together && manifest && { manifest }),
        ...(helmfiles[name] && { helmfile: helmfiles[name] }),
        services,
      }),
    ];
  });
  // Under the manifest's own name, the stack keeps any state that the manifest has.
  if (manifest && !together) files.push(["stacks/nelmwave.yml", stackFile({ manifest })]);
  const alone = Object.entries(helmfiles).map(([name, helmfile]) => [`stacks/${name}.yml`, stackFile({ helmfile })]);
  return Object.fromEntries([...alone, ...files]);
}

/** A folder that has only what any new repository has, or parts of the example, is as good as empty. */
function isBlank({ files, roles, charts }: Survey, example: Files): boolean {
  const isOfExample = (file: string): boolean => Object.keys(example).some((path) => `${path}/`.startsWith(`${file}/`));
  return roles.length + charts.length === 0 && files.every((file) => HOUSEKEEPING.test(file) || isOfExample(file));
}

/** With neither an inventory nor a manifest, the stack has a release for each chart, and may be empty. */
function stackOfCharts(root: string, { charts }: Survey): Files {
  const releases = charts.map((chart) => {
    const name = basename(join(root, chart))
      .toLowerCase()
      .replace(/[^a-z\d-]/g, "-");
    return [name, { chart: { name: chart === "." ? "./" : `./${chart}` } }];
  });
  return { "stacks/main.yml": stackFile({ releases: Object.fromEntries(releases) }) };
}

function notesOn({ files, inventories, specs, manifest, charts, roles }: Survey): string[] {
  const isAnsible =
    roles.length + specs.length > 0 || files.some((file) => /(^|\/)(ansible\.cfg$|group_vars\/)/.test(file));
  const nested = files.includes("ansible.cfg") ? undefined : files.find((file) => file.endsWith("/ansible.cfg"));
  const notes = [
    inventories.length === 0 &&
      (isAnsible || (!manifest && charts.length === 0)) &&
      "No inventory was found. For services, add `services: { inventory: PATH, specs: specs/*.yml }` to a stack.",
    inventories.length > 0 &&
      specs.length === 0 &&
      "No spec was found. Write one for each service, and list them in each stack's `specs`.",
    charts.length > 0 &&
      !manifest &&
      (inventories.length === 0
        ? "stacks/main.yml has a release for each chart: give each its namespace and values, or remove it."
        : `To deploy a chart such as ${charts[0]}, add it to a stack's \`releases\`.`),
    nested && `${nested} is not read from here: name it in ANSIBLE_CONFIG, or run init in ${dirname(nested)}.`,
  ];
  return [...notes.filter((note) => typeof note === "string"), ...roles];
}

function contentFor(root: string): Pick<Scaffold, "files" | "notes"> {
  const found = survey(root);
  const helmfiles = helmfileStacks(root);
  const stacks = stacksFor(found, helmfiles);
  if (Object.keys(helmfiles).length > 0 && found.inventories.length === 0)
    return { files: stacks, notes: [HELMFILE_NOTE] };
  if (Object.keys(stacks).length > 0) return { files: stacks, notes: notesOn(found) };
  const example = exampleFiles();
  if (!isBlank(found, example)) return { files: stackOfCharts(root, found), notes: notesOn(found) };
  return { files: example, notes: ["The hosts in inventories/ are placeholders: put your own there before `up`."] };
}

function pulumiFiles(root: string): Files {
  // A Pulumi.yaml would rename a project that was deployed without one, and so lose sight of its state.
  if (["Pulumi.yaml", "Pulumi.yml", ".specwave/pulumi"].some((name) => existsSync(join(root, name)))) return {};
  const project = {
    name:
      basename(root)
        .replace(/[^\w.-]/g, "-")
        .slice(0, 100) || "platform",
    main: "stacks/index.ts",
    stackConfigDir: "stacks",
    runtime: { name: "nodejs", options: { typescript: false, nodeargs: "--import tsx" } },
    plugins: { providers: [{ name: "specwave", path: pluginPath(root) }] },
  };
  return { "Pulumi.yaml": dump(project), "stacks/index.ts": PROGRAM };
}

/** The files that make `root` a project. Some may exist already. */
export function scaffold(root: string, ci: CiChoice | undefined): Scaffold {
  const existing = listTargets(root).filter(({ kind }) => kind !== "manifest");
  const { files: content, notes } = existing.length > 0 ? { files: {}, notes: [] } : contentFor(root);
  const added = Object.keys(content).flatMap((path) => /^stacks\/(.+)\.\w+$/.exec(path)?.[1] ?? []);
  const stacks = [...existing.map(({ name }) => name), ...added];
  const ignored = { ".gitignore": "node_modules\n.specwave\n", ".specwave/.gitignore": "*\n" };
  return {
    files: { ...content, ...pulumiFiles(root), ...ignored, ...(ci && ciFiles(root, ci, stacks)) },
    stacks,
    notes,
  };
}
