import { existsSync, readdirSync, readFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { SpecwaveError } from "../core/errors.ts";
import { isFolder } from "../core/files.ts";
import { didYouMean } from "../core/suggest.ts";
import { findProgramRoot, stackNameOf, tryFindProjectFile } from "../model/program.ts";

/** A stack file or manifest, not yet read. */
export interface Target {
  /** The project root, absolute. Paths in the file are relative to it. */
  readonly root: string;
  /** The stack's name, in Pulumi too. */
  readonly name: string;
  /** Relative to `root`. */
  readonly file: string;
  readonly kind: "typescript" | "yaml" | "manifest";
}

export const MANIFESTS = ["nelmwave.yml.tpl", "nelmwave.yaml.tpl", "nelmwave.yml", "nelmwave.yaml"];
const SCRIPT = /\.[cm]?[jt]s$/;
const YAML = /\.ya?ml$/;
const NOT_A_STACK = /^([._]|index\.|Pulumi\.)|\.(d|test|gen)\.[cm]?ts$/;
const TAKES_MANIFEST = /^[^#/\n]*\bmanifest["']?: *["']?(?:\.\/)?([\w.-]+)/m;
const STACK_NAME = /^(\w[\w.-]*\/){0,2}\w[\w.-]{0,99}$/;

const stem = (file: string): string =>
  basename(file)
    .replace(/\.(tpl|tmpl)$/, "")
    .replace(/\.\w+$/, "");

/** The nearest folder, from `cwd` up, with `stacks/` or a nelmwave manifest. */
export function tryFindRoot(cwd: string): string | undefined {
  for (let folder = resolve(cwd); ; folder = dirname(folder)) {
    if (isFolder(join(folder, "stacks")) || MANIFESTS.some((name) => existsSync(join(folder, name)))) return folder;
    if (folder === dirname(folder)) return undefined;
  }
}

export function findRoot(cwd: string): string {
  const root = tryFindRoot(cwd);
  if (root !== undefined) return root;
  if (tryFindProjectFile(findProgramRoot(cwd)))
    throw new SpecwaveError({
      message: "this command reads the files in stacks/, and this Pulumi project has none",
      hint: "`specwave diff` shows what the program's own units render",
    });
  throw new SpecwaveError({
    message: "no project here: neither this folder nor one above it has stacks/ or a nelmwave.yml.tpl",
    hint: "run `specwave init`, or name a manifest with --file",
  });
}

/** A script without a default export is a module that stacks share. */
function isStackFile(path: string): boolean {
  if (NOT_A_STACK.test(basename(path)) || isFolder(path)) return false;
  if (!SCRIPT.test(path)) return YAML.test(path);
  return /\bexport\s+default\b|\bmodule\.exports\b|\bexport\s*(=|\{[^}]*\bdefault\b)/.test(readFileSync(path, "utf8"));
}

const stackTarget = (root: string, name: string): Target => ({
  root,
  name: stem(name),
  file: `stacks/${name}`,
  kind: SCRIPT.test(name) ? "typescript" : "yaml",
});

/** The project's stacks by name, then its manifest. */
export function listTargets(root: string): Target[] {
  const folder = join(root, "stacks");
  const names = isFolder(folder) ? readdirSync(folder).filter((name) => isStackFile(join(folder, name))) : [];
  const targets = names.sort().map((name) => stackTarget(root, name));
  const manifest = MANIFESTS.find((name) => existsSync(join(root, name)));
  // A manifest that a stack takes in is not a stack of its own as well: its releases would have two owners.
  const isTakenIn = ({ file }: Target): boolean =>
    TAKES_MANIFEST.exec(readFileSync(join(root, file), "utf8"))?.[1] === manifest;
  if (manifest && !targets.some(isTakenIn))
    targets.push({ root, name: stem(manifest), file: manifest, kind: "manifest" });
  for (const target of targets) {
    const first = targets.find(({ name }) => name === target.name);
    if (first === target) continue;
    const message = `${first?.file} and ${target.file} are both the stack "${target.name}"`;
    throw new SpecwaveError({ message, hint: "rename or remove one" });
  }
  return targets;
}

function fileTarget(file: string, cwd: string): Target {
  const path = resolve(cwd, file);
  if (!existsSync(path) || isFolder(path)) {
    throw new SpecwaveError({ message: `there is no file ${file}`, hint: "--file takes a manifest or a stack file" });
  }
  const [folder, name] = [dirname(path), basename(path)];
  if (basename(folder) === "stacks" && (SCRIPT.test(name) || YAML.test(name)))
    return stackTarget(dirname(folder), name);
  return { root: folder, name: stem(name), file: name, kind: SCRIPT.test(name) ? "typescript" : "manifest" };
}

function namedTarget(stack: string | undefined, cwd: string): Target {
  const targets = listTargets(findRoot(cwd));
  const only = targets.length === 1 ? targets[0] : undefined;
  // One manifest often serves several environments, through variables; `-s` then keeps their states apart.
  if (only && (stack === undefined || only.kind === "manifest")) return only;
  const found = targets.find(({ name, kind }) => (stack === undefined ? kind === "manifest" : name === stack));
  if (found) return found;
  const names = targets.map(({ name }) => name);
  if (names.length === 0) throw new SpecwaveError({ message: "stacks/ holds no stack", hint: "run `specwave init`" });
  if (stack === undefined)
    throw new SpecwaveError({ message: "which stack?", hint: `add -s with one of: ${names.join(", ")}` });
  throw new SpecwaveError({ message: `this project has no stack "${stack}"`, hint: didYouMean(stack, names) });
}

/** What `-s` and `-f` name. With both, `-f` is the file and `-s` the name that its state goes under. */
export function findTarget({ stack, file }: { stack?: string; file?: string }, cwd: string = process.cwd()): Target {
  const target = file === undefined ? namedTarget(stack && stackNameOf(stack), cwd) : fileTarget(file, cwd);
  const name = stack ?? target.name;
  if (STACK_NAME.test(name)) return { ...target, name: stackNameOf(name) };
  throw new SpecwaveError({ message: `"${name}" cannot name a stack`, hint: 'use letters, digits, "-", "_" and "."' });
}
