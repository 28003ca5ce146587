import { exec } from "../../core/exec.ts";
import type { CiSystem, Files, Scaffold } from "../../operations/init/scaffold.ts";
import { requireConsent } from "../ask.ts";
import type { CommandSpec } from "../command.ts";

interface Options {
  readonly yes?: boolean;
  readonly ci?: CiSystem;
}

/** The branch that merges go to: the remote's default, else a local main or master. */
async function defaultBranch(): Promise<string> {
  const format = "--format=%(if)%(symref)%(then)%(symref:lstrip=3)%(else)%(refname:lstrip=2)%(end)";
  const refs = ["refs/remotes/origin/HEAD", "refs/heads/main", "refs/heads/master"];
  const result = await exec("git", ["for-each-ref", format, ...refs]).catch(() => undefined);
  const names = result?.stdout.split("\n").filter(Boolean) ?? [];
  return names.find((name) => name !== "main" && name !== "master") ?? names[0] ?? "main";
}

function nextSteps({ stacks, isExample }: Scaffold, notes: readonly string[]): string {
  const stack = stacks.find((name) => !name.startsWith("prod")) ?? stacks[0];
  const steps = [
    [`doctor -s ${stack}`, "checks the programs, the cluster and the passwords"],
    [`graph -s ${stack}`, "shows the units and their order"],
    [`diff -s ${stack}`, "shows what `up` would change"],
    ["render-check", "after a commit and an edit: shows what the edit changes"],
  ];
  const example = isExample ? ["The hosts in inventories/ are placeholders: put your own there before `up`."] : [];
  const commands = steps.map(([command, effect]) => `  npx specwave ${command?.padEnd(24)} ${effect}`);
  return [...notes, ...example, "", "Next:", ...commands].join("\n");
}

export const command: CommandSpec<Options> = {
  summary: "make this folder a project: an example, or stacks for the inventories and manifest that are here",
  options: [
    { flags: "-y, --yes", description: "write the files without asking" },
    {
      flags: "--ci <system>",
      description: "also write a workflow that reviews and deploys",
      choices: ["github", "gitlab"],
    },
  ],
  examples: ["specwave init", "specwave init --yes --ci github"],
  async run({ yes, ci }) {
    const { installedAt, scaffold } = await import("../../operations/init/scaffold.ts");
    const { createAll, isTaken, packageLinks } = await import("../../operations/init/write.ts");
    const root = process.cwd();
    const project = scaffold(root, { ci, branch: await defaultBranch() });
    const onlyNew = (all: Files): Files =>
      Object.fromEntries(Object.entries(all).filter(([path]) => !isTaken(root, path)));
    const files = onlyNew(project.files);
    const links = installedAt(root) ? {} : onlyNew(packageLinks());

    for (const path of Object.keys(project.files)) console.log(`  ${path in files ? "create" : "keep  "} ${path}`);
    for (const path of Object.keys(links)) console.log(`  link   ${path}`);
    if (!yes && Object.keys({ ...files, ...links }).length > 0) await requireConsent("Write these files?");
    createAll(root, files, links);

    const notes = [
      Object.keys(links).length > 0 &&
        "node_modules/ links to the running specwave. For your team and CI, `npm install` it here.",
      ci === "gitlab" && !(".gitlab-ci.yml" in files) && "Add `include: .gitlab/specwave.yml` to .gitlab-ci.yml.",
      !("Pulumi.yaml" in project.files) &&
        "No Pulumi.yaml was written: this project has one, or was deployed without one.",
    ];
    console.log(
      `\n${nextSteps(
        project,
        notes.filter((note) => note !== false),
      )}`,
    );
    return 0;
  },
};
