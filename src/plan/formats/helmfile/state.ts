// What `helmfile build` prints: a document for each state file, with its templates and layers resolved.
import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { CORE_SCHEMA, load } from "js-yaml";
import { SpecwaveError } from "../../../core/errors.ts";
import type { Json, JsonObject } from "../../../core/secret.ts";

export interface StateHook {
  readonly events?: readonly string[];
  readonly command?: string;
  readonly args?: readonly string[];
  readonly kubectlApply?: { readonly filename?: string; readonly kustomize?: string };
  readonly showlogs?: boolean;
}

/** The fields that are read by name. A release and `helmDefaults` share most of the others. */
export interface StateRelease {
  readonly [field: string]: unknown;
  readonly name: string;
  readonly namespace?: string;
  readonly kubeContext?: string;
  readonly chart: string;
  readonly chartPath?: string;
  readonly version?: string;
  readonly installed?: boolean;
  readonly labels?: Readonly<Record<string, string>>;
  readonly needs?: readonly string[];
  readonly hooks?: readonly StateHook[];
  readonly values?: readonly Json[];
  readonly secrets?: readonly Json[];
  readonly valuesPathPrefix?: string;
  readonly set?: readonly { readonly name: string }[];
  /** Each gives the value `name` the text of the variable `value`. */
  readonly env?: readonly { readonly name: string; readonly value: string }[];
  readonly setString?: readonly { readonly name: string }[];
}

export interface StateRepository {
  readonly [field: string]: unknown;
  readonly name: string;
  readonly url?: string;
}

interface Document {
  readonly environments?: Readonly<Record<string, { readonly kubeContext?: string } | null>>;
  readonly helmDefaults?: Readonly<Record<string, unknown>>;
  readonly repositories?: readonly StateRepository[];
  readonly releases?: readonly StateRelease[];
  readonly hooks?: readonly StateHook[];
  readonly namespace?: string;
  readonly kubeContext?: string;
  /** The environment's values. */
  readonly renderedvalues?: JsonObject;
}

export interface StateFile extends Document {
  /** Absolute. Its folder is where the file's own paths start. */
  readonly path: string;
  readonly folder: string;
}

/** For one of several files in a folder, helmfile puts its working folder before a path that is absolute already. */
function mendPath(printed: string): string {
  const endings = [...printed.matchAll(/\//g)].map(({ index }) => printed.slice(index));
  return endings.find(existsSync) ?? printed;
}

/** The files that another includes come before it, which is the order in which helmfile deploys them. */
export function parseStates(output: string): StateFile[] {
  return output
    .split(/^---\n# {2}Source: /m)
    .slice(1)
    .map((text) => {
      const printed = text.slice(0, text.indexOf("\n"));
      const path = mendPath(printed);
      try {
        const document = load(text.slice(printed.length), { schema: CORE_SCHEMA, json: true }) as Document;
        return { ...document, path, folder: dirname(path) };
      } catch {
        // The parser's own message would quote the text.
        throw new SpecwaveError({ at: { file: path }, message: "what helmfile printed for this file is not YAML" });
      }
    });
}

/** A release's own setting, or else that of its file's `helmDefaults`. */
export const settingOf = (state: StateFile, release: StateRelease, field: string): unknown =>
  release[field] ?? state.helmDefaults?.[field];
