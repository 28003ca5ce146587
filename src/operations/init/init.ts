// Makes a folder a project. It never replaces a file.
import { type Files, scaffold } from "./scaffold.ts";
import { type CiSystem, chooseCi, gitlabInclude } from "./workflows.ts";
import { createAll, installedAt, isTaken, packageLinks } from "./write.ts";

export interface InitStep {
  readonly action: "create" | "keep" | "link";
  readonly path: string;
}

export interface InitRequest {
  readonly root: string;
  readonly ci?: CiSystem;
  /** Shows the files and gets consent, or throws. */
  review(steps: readonly InitStep[]): Promise<void>;
}

export interface Initialized {
  readonly stacks: readonly string[];
  /** What is left for the user to do. */
  readonly notes: readonly string[];
}

export async function init({ root, ci: system, review }: InitRequest): Promise<Initialized> {
  const ci = system && (await chooseCi(root, system));
  const project = scaffold(root, ci);
  const onlyNew = (all: Files): Files =>
    Object.fromEntries(Object.entries(all).filter(([path]) => !isTaken(root, path)));
  const files = onlyNew(project.files);
  const links = installedAt(root) ? {} : onlyNew(packageLinks());
  await review([
    ...Object.keys(project.files).map((path): InitStep => ({ action: path in files ? "create" : "keep", path })),
    ...Object.keys(links).map((path): InitStep => ({ action: "link", path })),
  ]);
  createAll(root, files, links);

  const isIncluded = Object.keys(files).some((path) => path.endsWith(".gitlab-ci.yml"));
  const notes = [
    Object.keys(links).length > 0 &&
      "node_modules/ links to the running specwave. For your team and CI, `npm install` it here.",
    ci?.system === "gitlab" && !isIncluded && `Add \`${gitlabInclude(ci)}\` to .gitlab-ci.yml.`,
    !("Pulumi.yaml" in project.files) &&
      "No Pulumi.yaml was written: this project has one, or was deployed without one.",
    ...project.notes,
  ];
  return { stacks: project.stacks, notes: notes.filter((note) => note !== false) };
}
