import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { load } from "js-yaml";
import { codeOf, messageOf, SpecwaveError } from "../../core/errors.ts";
import { causeOf, configFolder, displayPath, writeAtomically } from "../../core/files.ts";
import { packageRoot } from "../../core/install.ts";
import { tryFindProjectFile } from "../../model/program.ts";

/** Where and how `pulumi` is run for one stack. */
export interface Workspace {
  readonly root: string;
  readonly project: string;
  readonly stack: string;
  /** Holds the Pulumi.yaml: the project's own, or one that is generated. */
  readonly folder: string;
  readonly generated: boolean;
  /** Where Pulumi runs the providers. Unset when the project has a program of its own, which must be run. */
  readonly inlineFolder?: string;
  /** Added to Pulumi's environment. */
  readonly env: Readonly<Record<string, string>>;
}

interface ProjectFile {
  readonly name?: string;
  readonly main?: string;
  readonly backend?: { readonly url?: string };
}

const DEFAULT_PROJECT = "specwave";
const STOCK_PROGRAM = 'import{Platform}from"specwave/pulumi";newPlatform("platform");';

const generatedFolder = (root: string, stack: string): string => join(root, ".specwave", "pulumi", stack);
export const localStateFolder = (root: string): string => join(root, ".specwave", "state");

function readProjectFile(path: string, root: string): ProjectFile {
  try {
    return load(readFileSync(path, "utf8")) ?? {};
  } catch (error) {
    throw new SpecwaveError({ at: { file: displayPath(root, path) }, message: messageOf(error) });
  }
}

/** A program that only makes `Platform` is run in this process, which saves loading Node and Pulumi twice more. */
function isStockProgram(path: string): boolean {
  if (!/\.[cm]?[jt]s$/.test(path) || !existsSync(path)) return false;
  return (
    readFileSync(path, "utf8")
      .replace(/^\s*\/\/.*$/gm, "")
      .replace(/\s/g, "") === STOCK_PROGRAM
  );
}

function isLoggedIn(): boolean {
  const { PULUMI_ACCESS_TOKEN, PULUMI_CREDENTIALS_PATH, PULUMI_HOME } = process.env;
  const file = join(PULUMI_CREDENTIALS_PATH || PULUMI_HOME || join(homedir(), ".pulumi"), "credentials.json");
  return Boolean(PULUMI_ACCESS_TOKEN) || (existsSync(file) && /"current":\s*"[^"]/.test(readFileSync(file, "utf8")));
}

/** Stands in for a passphrase while the state is on this machine alone. */
function userPassphraseFile(): string {
  const file = join(configFolder(), "specwave", "state-passphrase");
  try {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    writeFileSync(file, randomBytes(32).toString("base64"), { flag: "wx", mode: 0o600 });
  } catch (error) {
    const problem = { message: `cannot write ${file}: ${causeOf(error)}`, hint: "set PULUMI_CONFIG_PASSPHRASE" };
    if (codeOf(error) !== "EEXIST") throw new SpecwaveError(problem);
  }
  return file;
}

/** State goes where Pulumi is told to put it, else into the project. */
function backendEnvironment(root: string, { backend }: ProjectFile): Record<string, string> {
  const { PULUMI_BACKEND_URL, PULUMI_CONFIG_PASSPHRASE, PULUMI_CONFIG_PASSPHRASE_FILE } = process.env;
  const told = PULUMI_BACKEND_URL || backend?.url;
  if (told ? !/^file:\/\/(\.\/)?\.specwave\/state\b/.test(told) : isLoggedIn()) return {};
  mkdirSync(localStateFolder(root), { recursive: true });
  const hasPassphrase = PULUMI_CONFIG_PASSPHRASE !== undefined || PULUMI_CONFIG_PASSPHRASE_FILE;
  return {
    PULUMI_BACKEND_URL: pathToFileURL(localStateFolder(root)).href,
    ...(hasPassphrase ? {} : { PULUMI_CONFIG_PASSPHRASE_FILE: userPassphraseFile() }),
  };
}

function generateProject(root: string, stack: string, project: string | undefined): Workspace {
  const folder = generatedFolder(root, stack);
  const name = project?.replace(/[^\w.-]/g, "-").slice(0, 100) || DEFAULT_PROJECT;
  const plugins = { providers: [{ name: "specwave", path: join(packageRoot(), "bin") }] };
  writeAtomically(join(folder, "Pulumi.yaml"), `${JSON.stringify({ name, runtime: "nodejs", plugins }, null, 2)}\n`);
  writeAtomically(join(folder, "..", ".gitignore"), "*\n");
  return {
    root,
    project: name,
    stack,
    folder,
    generated: true,
    inlineFolder: folder,
    env: backendEnvironment(root, {}),
  };
}

/** The name that the last run here gave the Pulumi project, for when the stack file no longer loads. */
export function tryRecallProject(root: string, stack: string): string | undefined {
  const file = tryFindProjectFile(generatedFolder(root, stack));
  return file && readProjectFile(file, root).name;
}

/** `project` is the stack's own. It names the Pulumi project unless a Pulumi.yaml does. */
export function openWorkspace(root: string, stack: string, project: string | undefined): Workspace {
  const path = tryFindProjectFile(root);
  if (path === undefined) return generateProject(root, stack, project);
  const file = readProjectFile(path, root);
  if (typeof file.name !== "string") {
    throw new SpecwaveError({ at: { file: displayPath(root, path) }, message: "a Pulumi project needs a `name`" });
  }
  const main = join(root, String(file.main ?? ""));
  const inlineFolder = isStockProgram(main) ? dirname(main) : undefined;
  return {
    root,
    project: file.name,
    stack,
    folder: root,
    generated: false,
    inlineFolder,
    env: backendEnvironment(root, file),
  };
}
