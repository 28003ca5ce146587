import { existsSync } from "node:fs";
import { basename, join, relative } from "node:path";
import { dump } from "js-yaml";
import { globSync } from "tinyglobby";
import { packageRoot, readTemplate } from "../../core/install.ts";
import { listTargets } from "../../plan/target.ts";
import { type Survey, survey } from "./survey.ts";
import { type CiChoice, ciFiles } from "./workflows.ts";
import { installedAt } from "./write.ts";

/** Text by path, relative to the project. */
export type Files = Readonly<Record<string, string>>;

export interface Scaffold {
  readonly files: Files;
  readonly stacks: readonly string[];
  readonly isExample: boolean;
}

const PROGRAM = `import { Platform } from "specwave/pulumi";

// Deploys the file in this folder that has the Pulumi stack's name.
new Platform("platform");
`;

function exampleFiles(): Files {
  const names = globSync("**", { cwd: join(packageRoot(), "templates", "example") }).sort();
  return Object.fromEntries(names.map((name) => [name, readTemplate(`example/${name}`)]));
}

function stackFile(stack: object): string {
  return `# yaml-language-server: $schema=../node_modules/specwave/schemas/stack.json\n${dump(stack, { lineWidth: -1 })}`;
}

const oneOrMany = (items: readonly string[]): string | readonly string[] => (items.length === 1 && items[0]) || items;

function stacksFor({ inventories, specs, templates, manifest }: Survey): Files {
  // Several stacks cannot all own the manifest's releases.
  const together = inventories.length === 1;
  const files = inventories.map(({ name, sources, vars }) => {
    const services = {
      inventory: oneOrMany(sources),
      specs: specs.length > 0 ? oneOrMany(specs) : [],
      ...(vars.length > 0 && { vars }),
      ...(Object.keys(templates).length > 0 && { templates }),
    };
    return [`stacks/${name}.yml`, stackFile({ ...(together && manifest && { manifest }), services })];
  });
  // Under the manifest's own name, the stack keeps any state that the manifest has.
  if (manifest && !together) files.push(["stacks/nelmwave.yml", stackFile({ manifest })]);
  return Object.fromEntries(files);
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
    plugins: {
      providers: [
        {
          name: "specwave",
          path: relative(root, join(installedAt(root) ?? join(root, "node_modules", "specwave"), "bin")),
        },
      ],
    },
  };
  return { "Pulumi.yaml": dump(project), "stacks/index.ts": PROGRAM };
}

/** The files that make `root` a project. Some may exist already. */
export function scaffold(root: string, ci: CiChoice | undefined): Scaffold {
  const existing = listTargets(root).filter(({ kind }) => kind !== "manifest");
  const found = existing.length > 0 ? {} : stacksFor(survey(root));
  const isExample = existing.length === 0 && Object.keys(found).length === 0;
  const content = isExample ? exampleFiles() : found;
  const added = Object.keys(content).flatMap((path) => /^stacks\/(.+)\.\w+$/.exec(path)?.[1] ?? []);
  const stacks = [...existing.map(({ name }) => name), ...added];
  const ignored = { ".gitignore": "node_modules\n.specwave\n", ".specwave/.gitignore": "*\n" };
  return {
    files: { ...content, ...pulumiFiles(root), ...ignored, ...(ci && ciFiles(root, ci, stacks)) },
    stacks,
    isExample,
  };
}
