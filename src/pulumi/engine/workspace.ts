import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, extname, join, resolve } from "node:path";
import { unescape as unescapeUrl } from "node:querystring";
import { pathToFileURL } from "node:url";
import { load } from "js-yaml";
import { codeOf, messageOf, SpecwaveError } from "../../core/errors.ts";
import { causeOf, configFolder, displayPath, writeAtomically } from "../../core/files.ts";
import { packageRoot } from "../../core/install.ts";
import { stackNameOf, tryFindProjectFile } from "../../model/program.ts";

/** Where and how `pulumi` is run for one stack. */
export interface Workspace {
  readonly root: string;
  readonly project: string;
  readonly stack: string;
  /** The stack as the backend knows it, which may be `organization/stack`. */
  readonly fullName: string;
  /** Holds the Pulumi.yaml: the project's own, or one that is generated. */
  readonly folder: string;
  readonly generated: boolean;
  /** Where Pulumi runs the providers. Unset when the project has a program of its own, which must be run. */
  readonly inlineFolder?: string;
  /** The stack's own `Pulumi.<stack>.yaml`, which need not exist. A generated project has none. */
  readonly configFile?: string;
  /** The backend's URL, with an absolute path. It is unset for Pulumi Cloud's default. */
  readonly backendUrl?: string;
  /** Added to Pulumi's environment. */
  readonly env: Readonly<Record<string, string>>;
}

interface ProjectFile {
  readonly name?: string;
  readonly main?: string;
  readonly stackConfigDir?: string;
  readonly backend?: { readonly url?: string };
}

const DEFAULT_PROJECT = "specwave";
const COMMENTS = /\/\*[\s\S]*?\*\/|\/\/.*/g;
const STOCK_PROGRAM =
  /^import\s*\{\s*Platform[\s,]*\}\s*from\s*["']specwave\/pulumi["'][\s;]*new\s+Platform\s*\(\s*["'`]platform["'`][\s,]*\)[\s;]*$/;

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
  return STOCK_PROGRAM.test(readFileSync(path, "utf8").replace(COMMENTS, " ").trim());
}

/** The backend of the last `pulumi login`. */
function tryFindLogin(): string | undefined {
  const { PULUMI_CREDENTIALS_PATH, PULUMI_HOME } = process.env;
  const file = join(PULUMI_CREDENTIALS_PATH || PULUMI_HOME || join(homedir(), ".pulumi"), "credentials.json");
  return existsSync(file) ? /"current":\s*"([^"]+)"/.exec(readFileSync(file, "utf8"))?.[1] : undefined;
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

/** The folder that a `file://` URL names. Pulumi takes a relative one from where it runs. */
export function tryBackendFolder(url: string | undefined, cwd = "."): string | undefined {
  const path = /^file:\/\/([^?]*)/.exec(url ?? "")?.[1];
  return path === undefined ? undefined : resolve(cwd, unescapeUrl(path).replace(/^~/, homedir()));
}

/** State goes where Pulumi is told to put it, or else into the project. */
function findBackend(root: string, folder: string, { backend }: ProjectFile): Pick<Workspace, "backendUrl" | "env"> {
  const { PULUMI_BACKEND_URL, PULUMI_ACCESS_TOKEN, PULUMI_CONFIG_PASSPHRASE, PULUMI_CONFIG_PASSPHRASE_FILE } =
    process.env;
  const told = PULUMI_BACKEND_URL || backend?.url || tryFindLogin();
  if (told ? !/^file:\/\/(\.\/)?\.specwave\/state\b/.test(told) : PULUMI_ACCESS_TOKEN) {
    const path = tryBackendFolder(told, folder);
    return { backendUrl: path ? told?.replace(/^[^?]*/, () => pathToFileURL(path).href) : told, env: {} };
  }
  mkdirSync(localStateFolder(root), { recursive: true });
  const backendUrl = pathToFileURL(localStateFolder(root)).href;
  const hasPassphrase = PULUMI_CONFIG_PASSPHRASE !== undefined || PULUMI_CONFIG_PASSPHRASE_FILE;
  const passphrase = !hasPassphrase && { PULUMI_CONFIG_PASSPHRASE_FILE: userPassphraseFile() };
  return { backendUrl, env: { PULUMI_BACKEND_URL: backendUrl, ...passphrase } };
}

function generateProject(root: string, fullName: string, project: string | undefined): Workspace {
  const stack = stackNameOf(fullName);
  const folder = generatedFolder(root, stack);
  const name = project?.replace(/[^\w.-]/g, "-").slice(0, 100) || DEFAULT_PROJECT;
  const plugins = { providers: [{ name: "specwave", path: join(packageRoot(), "bin") }] };
  writeAtomically(join(folder, "Pulumi.yaml"), `${JSON.stringify({ name, runtime: "nodejs", plugins }, null, 2)}\n`);
  writeAtomically(join(folder, "..", ".gitignore"), "*\n");
  return {
    root,
    project: name,
    stack,
    fullName,
    folder,
    generated: true,
    inlineFolder: folder,
    ...findBackend(root, folder, {}),
  };
}

/** The name that the last run here gave the Pulumi project, for when the stack file no longer loads. */
export function tryRecallProject(root: string, stack: string): string | undefined {
  const file = tryFindProjectFile(generatedFolder(root, stack));
  return file && readProjectFile(file, root).name;
}

/** `project` is the stack's own. It names the Pulumi project unless a Pulumi.yaml does. */
export function openWorkspace(root: string, fullName: string, project: string | undefined): Workspace {
  const path = tryFindProjectFile(root);
  if (path === undefined) return generateProject(root, fullName, project);
  const file = readProjectFile(path, root);
  if (typeof file.name !== "string") {
    throw new SpecwaveError({ at: { file: displayPath(root, path) }, message: "a Pulumi project needs a `name`" });
  }
  const main = join(root, String(file.main ?? ""));
  const inlineFolder = isStockProgram(main) ? dirname(main) : undefined;
  const stack = stackNameOf(fullName);
  return {
    root,
    project: file.name,
    stack,
    fullName,
    configFile: resolve(root, String(file.stackConfigDir ?? ""), `Pulumi.${stack}${extname(path)}`),
    folder: root,
    generated: false,
    inlineFolder,
    ...findBackend(root, root, file),
  };
}
