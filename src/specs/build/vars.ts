import { resolve } from "node:path";
import { readVariables } from "../../ansible/data-file.ts";
import type { Scope } from "../../ansible/scope.ts";
import { loadVarsFile } from "../../ansible/vars-file.ts";
import { VaultPasswordError } from "../../ansible/vault/errors.ts";
import type { Keyring } from "../../ansible/vault/keyring.ts";
import { type DataMap, deepMerge, originAt } from "../../core/data.ts";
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
  readonly at?: Origin;
}

function readPlain({ root, keyring }: VarsSources, entry: Entry): DataMap | undefined {
  if (entry.template) return undefined;
  if (!entry.keep_raw) return readVariables(root, entry.src, { keyring, at: entry.at });
  throw new SpecwaveError({
    at: entry.at,
    message: "keep_raw has no use without `template: true`",
    hint: "add that, or remove keep_raw",
  });
}

function readAllPlain(sources: VarsSources, entries: readonly Entry[]): (DataMap | undefined)[] {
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

/** Reads the stack's `vars` files. A templated one renders host by host, so with no host it is left out. */
export function loadVars(sources: VarsSources): (host: string | undefined) => StackVars {
  const entries = [sources.settings.vars ?? []].flat().map(
    (entry, index): Entry => ({
      ...(typeof entry === "string" ? { src: entry } : entry),
      at: originAt(sources.config, ["vars", index])?.value,
    }),
  );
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
