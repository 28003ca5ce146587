// A stack's Pulumi config, for a stack that is a function.
import { existsSync } from "node:fs";
import { extname, resolve } from "node:path";
import { type Data, type DataMap, mapAt, toPlain } from "../core/data.ts";
import { SpecwaveError } from "../core/errors.ts";
import { displayPath, readText } from "../core/files.ts";
import { rememberSecret } from "../core/redact.ts";
import { parseYaml } from "../core/yaml/load.ts";
import { tryFindProjectFile } from "../model/program.ts";
import { secret } from "./define.ts";
import type { ConfigReader } from "./stack-types.ts";
import type { Target } from "./target.ts";

export interface StackConfigValues {
  readonly project: string;
  /** By `namespace:key`. A list or a map is JSON, as Pulumi hands it to a program. */
  readonly values: ReadonlyMap<string, { readonly text: string; readonly isSecret: boolean }>;
  /** Only Pulumi can decrypt some of the values, or fetch them from an environment. */
  readonly isPartial?: boolean;
}

/** The file with its scalars typed, and again with each as it was written. */
function readFile(root: string, path: string | undefined): [typed: DataMap, written: DataMap] {
  if (path === undefined || !existsSync(path)) return [new Map(), new Map()];
  const file = displayPath(root, path);
  const text = readText(path, { label: file });
  const asMap = (data: Data): DataMap => (data instanceof Map ? data : new Map());
  return [
    asMap(parseYaml(text, { file, resolvePlain: typed })),
    asMap(parseYaml(text, { file, resolvePlain: String })),
  ];
}

/** Inside a list or a map, Pulumi keeps numbers and booleans, and all else is text. */
function typed(text: string): Data {
  if (text === "true" || text === "false") return text === "true";
  return /^-?(0|[1-9]\d*)(\.\d+)?$/.test(text) ? Number(text) : text;
}

function toValue(data: Data | undefined, written: Data | undefined): { text: string; isSecret: boolean } {
  if (typeof written === "string") return { text: written, isSecret: false };
  const text = JSON.stringify(toPlain(data ?? null));
  return { text, isSecret: text.includes('{"secure":') };
}

/** Reads Pulumi.yaml and `Pulumi.<stack>.yaml`. A secret's ciphertext stands in for it, so that an edit still shows. */
export function readConfigFiles({ root, name }: Target): StackConfigValues {
  const projectFile = tryFindProjectFile(root);
  const project = readFile(root, projectFile);
  const folder = String(project[1].get("stackConfigDir") ?? "");
  const stack = readFile(root, resolve(root, folder, `Pulumi.${name}${extname(projectFile ?? "Pulumi.yaml")}`));
  const projectName = String(project[1].get("name") ?? "specwave");
  const values = new Map<string, { text: string; isSecret: boolean }>();
  for (const file of [project, stack]) {
    const [data, written] = file.map((each) => mapAt(each, "config"));
    for (const [key, value] of written ?? []) {
      // Pulumi.yaml may declare a key, with its type and its default.
      const field =
        file === project && value instanceof Map ? ["value", "default"].find((each) => value.has(each)) : "";
      if (field === undefined) continue;
      const [first, second] = [data, written].map((each) =>
        field && each ? mapAt(each, key).get(field) : each?.get(key),
      );
      values.set(fullKey(projectName, String(key)), toValue(first, second));
    }
  }
  const isPartial = stack[1].has("environment") || [...values.values()].some((each) => each.isSecret);
  return { project: projectName, values, isPartial };
}

const fullKey = (project: string, key: string): string => (key.includes(":") ? key : `${project}:${key}`);

export function configReader({ project, values }: StackConfigValues): ConfigReader {
  function get(key: string): string | undefined {
    const found = values.get(fullKey(project, key));
    if (!found?.isSecret) return found?.text;
    throw new SpecwaveError({
      message: `the config "${key}" is a secret`,
      hint: "read it with `requireSecret` or `getSecret`",
    });
  }
  const parsed =
    <T>(wanted: string, parse: (text: string) => T | undefined) =>
    (key: string): T | undefined => {
      const text = get(key);
      const value = text === undefined ? undefined : parse(text);
      if (text === undefined || value !== undefined) return value;
      throw new SpecwaveError(`the config "${key}" must be ${wanted}, but is ${JSON.stringify(text)}`);
    };
  const required =
    <T>(read: (key: string) => T | undefined) =>
    (key: string): T => {
      const value = read(key);
      if (value !== undefined) return value;
      throw new SpecwaveError({
        message: `the config "${key}" is not set`,
        hint: `run \`pulumi config set ${key} …\``,
      });
    };
  const getNumber = parsed("a number", (text) =>
    text.trim() !== "" && Number.isFinite(Number(text)) ? Number(text) : undefined,
  );
  const getBoolean = parsed("true or false", (text) => (/^(true|false)$/.test(text) ? text === "true" : undefined));
  const getObject = parsed("a list or a map", tryParseJson);
  function getSecret(key: string): ReturnType<ConfigReader["getSecret"]> {
    const text = values.get(fullKey(project, key))?.text;
    if (text !== undefined) rememberSecret(text);
    return text === undefined ? undefined : secret(text);
  }
  return {
    get,
    getNumber,
    getBoolean,
    getObject,
    getSecret,
    require: required(get),
    requireNumber: required(getNumber),
    requireBoolean: required(getBoolean),
    requireObject: required(getObject) as ConfigReader["requireObject"],
    requireSecret: required(getSecret),
  };
}

function tryParseJson(text: string): never | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
