import { existsSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { readVariables } from "../../ansible/data-file.ts";
import type { Scope } from "../../ansible/scope.ts";
import { loadVarsFile } from "../../ansible/vars-file.ts";
import { VaultPasswordError } from "../../ansible/vault/errors.ts";
import type { Keyring } from "../../ansible/vault/keyring.ts";
import { type DataMap, deepMerge, mapAt, originAt } from "../../core/data.ts";
import { type Origin, type Problem, problemsOf, SpecwaveError, throwIfAny } from "../../core/errors.ts";
import { displayPath } from "../../core/files.ts";
import type { Settings } from "./settings.ts";

export interface VarsFile {
  readonly file: string;
  readonly data: DataMap;
}

export interface StackVars {
  readonly files: readonly VarsFile[];
  readonly merged: DataMap;
}

interface VarsSources {
  readonly root: string;
  readonly config: DataMap;
  readonly settings: Settings;
  readonly keyring: Keyring;
  /** What a templated file may read on a host, given the files before it. */
  scopeOf(host: string | undefined, earlier: DataMap): Scope;
}

interface Entry {
  readonly src: string;
  readonly template?: boolean;
  readonly keep_raw?: readonly string[];
  readonly precedence?: "defaults";
  /** Variables that were written in place. `src` is then the file that holds them. */
  readonly inline?: DataMap;
  readonly at?: Origin;
}

type FileSources = Omit<VarsSources, "scopeOf">;

function entriesOf({ settings, config }: FileSources): Entry[] {
  return [settings.vars ?? []].flat().map((entry, index) => {
    const at = originAt(config, ["vars", index])?.value;
    if (typeof entry === "string") return { src: entry, at };
    if ("src" in entry) return { ...entry, at };
    const written = (config.get("vars") as DataMap[])[index] ?? new Map();
    return { src: at?.file ?? "vars", inline: mapAt(written, "values"), at };
  });
}

/** Whether the file lies where Ansible reads a role's defaults from. */
function isRoleDefaults(root: string, src: string): boolean {
  const role = /^(.*)\/defaults\/main(\.ya?ml|\.json|\/.+)?$/.exec(resolve(root, src))?.[1];
  if (role === undefined) return false;
  return basename(dirname(role)) === "roles" || ["tasks", "meta"].some((folder) => existsSync(join(role, folder)));
}

function checkPrecedence(root: string, { src, template, precedence, at }: Entry): void {
  if (precedence && template)
    throw new SpecwaveError({
      at,
      message: "`template: true` cannot go with `precedence: defaults`",
      hint: "remove `template`: each value is rendered when it is read, as in a role",
    });
  if (!precedence && isRoleDefaults(root, src))
    throw new SpecwaveError({
      at,
      message: `${src} holds a role's defaults, which would outrank the inventory here`,
      hint: `write { src: ${src}, precedence: defaults }`,
    });
}

function readPlain({ root, keyring }: FileSources, entry: Entry): DataMap | undefined {
  if (entry.inline) return entry.inline;
  checkPrecedence(root, entry);
  if (entry.template) return undefined;
  if (!entry.keep_raw) return readVariables(root, entry.src, { keyring, at: entry.at });
  throw new SpecwaveError({
    at: entry.at,
    message: "keep_raw has no use without `template: true`",
    hint: "add that, or remove keep_raw",
  });
}

function readAllPlain(sources: FileSources, entries: readonly Entry[]): (DataMap | undefined)[] {
  const problems: Problem[] = [];
  const files = entries.map((entry) => {
    try {
      return readPlain(sources, entry);
    } catch (error) {
      if (error instanceof VaultPasswordError) throw error;
      problems.push(...problemsOf(error));
      return undefined;
    }
  });
  throwIfAny(problems);
  return files;
}

/** The files with `precedence: defaults`. As among roles, a later one replaces a variable whole. */
export function loadDefaults(sources: FileSources): VarsFile[] {
  const entries = entriesOf(sources).filter(({ precedence }) => precedence);
  const plain = readAllPlain(sources, entries);
  return entries.map(({ src }, index) => ({ file: displayPath(sources.root, src), data: plain[index] ?? new Map() }));
}

/** Reads the stack's other `vars` files. A templated one renders host by host, so with no host it is left out. */
export function loadVars(sources: VarsSources): (host: string | undefined) => StackVars {
  const entries = entriesOf(sources).filter(({ precedence }) => !precedence);
  const plain = readAllPlain(sources, entries);
  const merge = (host: string | undefined): StackVars => {
    const files: VarsFile[] = [];
    let merged: DataMap = new Map();
    for (const [index, entry] of entries.entries()) {
      const src = resolve(sources.root, entry.src);
      const data =
        plain[index] ??
        (host === undefined ? new Map() : loadVarsFile(sources.scopeOf(host, merged), { ...entry, src }));
      files.push({ file: displayPath(sources.root, entry.src), data });
      merged = files.length === 1 ? data : deepMerge(merged, data);
    }
    return { files, merged };
  };
  const variesByHost = entries.some(({ template }) => template);
  const byHost = new Map<string | undefined, StackVars>();
  return (host) => {
    const key = variesByHost ? host : undefined;
    const vars = byHost.get(key) ?? merge(key);
    byHost.set(key, vars);
    return vars;
  };
}
