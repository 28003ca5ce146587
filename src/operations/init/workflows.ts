// The CI workflows that `init` writes. They go to the top of the repository, where the CI system looks for them.
import { dirname, join, relative } from "node:path";
import { exec, shellQuote } from "../../core/exec.ts";
import { readTemplate } from "../../core/install.ts";
import type { Files } from "./scaffold.ts";
import { installedAt } from "./write.ts";

export type CiSystem = "github" | "gitlab";

export interface CiChoice {
  readonly system: CiSystem;
  /** The branch that merges go to. */
  readonly branch: string;
  /** The project's folder, from the top of the repository. */
  readonly folder: string;
}

async function git(root: string, args: readonly string[]): Promise<string[]> {
  const result = await exec("git", args, { cwd: root }).catch(() => undefined);
  return result?.stdout.split("\n").filter(Boolean) ?? [];
}

/** The branch is the remote's default, or else a local main or master. */
export async function chooseCi(root: string, system: CiSystem): Promise<CiChoice> {
  const format = "--format=%(if)%(symref)%(then)%(symref:lstrip=3)%(else)%(refname:lstrip=2)%(end)";
  const refs = ["refs/remotes/origin/HEAD", "refs/heads/main", "refs/heads/master"];
  const names = await git(root, ["for-each-ref", format, ...refs]);
  const [prefix = "."] = await git(root, ["rev-parse", "--show-prefix"]);
  const branch = names.find((name) => name !== "main" && name !== "master") ?? names[0] ?? "main";
  return { system, branch, folder: prefix.replace(/\/$/, "") };
}

/** Each project of a repository gets a workflow of its own. */
const nameOf = (folder: string): string =>
  folder === "." ? "specwave" : `specwave-${folder.replace(/[^\w-]+/g, "-")}`;

export const gitlabInclude = ({ folder }: CiChoice): string => `include: .gitlab/${nameOf(folder)}.yml`;

export function ciFiles(root: string, choice: CiChoice, stacks: readonly string[]): Files {
  const { system, branch, folder } = choice;
  const name = nameOf(folder);
  const modules = dirname(installedAt(root) ?? join(root, "node_modules", "specwave"));
  // Production goes last, so that a failure elsewhere comes first.
  const order = stacks.toSorted((a, b) => Number(a.startsWith("prod")) - Number(b.startsWith("prod")));
  const fillings: Readonly<Record<string, string>> = {
    STACKS: order.map((stack) => JSON.stringify(stack)).join(", "),
    BRANCH: JSON.stringify(branch),
    FOLDER: JSON.stringify(folder),
    NAME: name,
    // npx would stand between the runner's signal and specwave.
    PROGRAM: shellQuote(relative(root, join(modules, ".bin", "specwave"))),
  };
  const workflow = readTemplate(`ci/${system}.yml`).replace(/@([A-Z]+)@/g, (mark, key) => fillings[key] ?? mark);
  const files =
    system === "gitlab"
      ? { [`.gitlab/${name}.yml`]: workflow, ".gitlab-ci.yml": `${gitlabInclude(choice)}\n` }
      : {
          [`.github/workflows/${name}.yml`]: workflow,
          ".github/actions/specwave/action.yml": readTemplate("ci/github-action.yml"),
        };
  const top = relative(folder, ".");
  return Object.fromEntries(Object.entries(files).map(([path, text]) => [join(top, path), text]));
}
