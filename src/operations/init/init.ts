// Makes a folder a project. It never replaces a file, and adds only to Pulumi.yaml.
import { realpathSync } from "node:fs";
import { basename } from "node:path";
import { rewriteFiles } from "../../core/files.ts";
import { tryFindProjectFile } from "../../model/program.ts";
import { listTargets } from "../../plan/target.ts";
import { tryAddPlugin } from "./plugin.ts";
import { type Files, scaffold } from "./scaffold.ts";
import { type CiSystem, chooseCi, gitlabInclude } from "./workflows.ts";
import { createAll, installedAt, isTaken, packageLinks } from "./write.ts";

export interface InitStep {
  readonly action: "create" | "edit" | "keep" | "link";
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

/** A Pulumi program that has no stack file needs nothing but the plugin. */
async function initProgram(root: string, path: string, review: InitRequest["review"]): Promise<Initialized> {
  const content = tryAddPlugin(root, path);
  await review([{ action: content === undefined ? "keep" : "edit", path: basename(path) }]);
  if (content !== undefined) rewriteFiles([{ path: realpathSync(path), content, mode: 0o644 }]);
  return {
    stacks: [],
    notes: installedAt(root) ? [] : ["`npm install` specwave here: the plugin is a part of the package."],
  };
}

export async function init({ root, ci: system, review }: InitRequest): Promise<Initialized> {
  const projectFile = tryFindProjectFile(root);
  if (projectFile && !system && listTargets(root).length === 0) return initProgram(root, projectFile, review);
  const ci = system && (await chooseCi(root, system));
  const project = scaffold(root, ci);
  const onlyNew = (all: Files): Files =>
    Object.fromEntries(Object.entries(all).filter(([path]) => !isTaken(root, path)));
  const files = onlyNew(project.files);
  const links = installedAt(root) ? {} : onlyNew(packageLinks());
  const edited = projectFile && tryAddPlugin(root, projectFile);
  await review([
    ...(edited ? [{ action: "edit", path: basename(projectFile) } as const] : []),
    ...Object.keys(project.files).map((path): InitStep => ({ action: path in files ? "create" : "keep", path })),
    ...Object.keys(links).map((path): InitStep => ({ action: "link", path })),
  ]);
  createAll(root, files, links);
  if (edited) rewriteFiles([{ path: realpathSync(projectFile), content: edited, mode: 0o644 }]);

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
