// A stack's Pulumi config, for a stack that is a function.

import { existsSync } from "node:fs";
import { extname, resolve } from "node:path";
import { canonicalJson, type Data, type DataMap, mapAt, originOf, toPlain, UnsafeText } from "../core/data.ts";
import { type Origin, type Problem, SpecwaveError } from "../core/errors.ts";
import { displayPath, readText } from "../core/files.ts";
import { rememberSecret } from "../core/redact.ts";
import { parseYaml } from "../core/yaml/load.ts";
import { tryFindProjectFile } from "../model/program.ts";
import { secret } from "./define.ts";
import { leavesOf } from "./inputs/values.ts";
import type { ConfigReader } from "./stack-types.ts";
import type { Target } from "./target.ts";

interface ConfigValue {
  /** A list or a map is JSON, as Pulumi hands it to a program. */
  readonly text: string;
  readonly isSecret: boolean;
  /** Why it cannot be read. */
  readonly problem?: Problem;
}

export interface StackConfigValues {
  readonly project: string;
  /** By `namespace:key`. */
  readonly values: ReadonlyMap<string, ConfigValue>;
  /** Only Pulumi can decrypt some of the values, or fetch them from an environment. */
  readonly isPartial?: boolean;
}

/** Pulumi reads `1.10` as 1.1 and `007` as 7, so what it would not give back as written is marked. */
const ALTERED = /^[-+]?(\.?\d[\d_.]*(e[-+]?\d+)?|0[xob][\da-f_]+|\.(inf|nan))$|^\d{4}-\d\d?-\d\d?([Tt ]\d|$)/i;

function resolvePlain(text: string): Data {
  if (/^(|~|null|Null|NULL)$/.test(text)) return null;
  if (/^([Tt]rue|TRUE|[Ff]alse|FALSE)$/.test(text)) return /^t/i.test(text);
  if (/^-?[\d.]+$/.test(text) && String(Number(text)) === text) return Number(text);
  return ALTERED.test(text) && text.split(".").length < 3 ? new UnsafeText(text) : text;
}

function readFile(root: string, path: string | undefined): DataMap {
  if (path === undefined || !existsSync(path)) return new Map();
  const file = displayPath(root, path);
  const data = parseYaml(readText(path, { label: file }), { file, resolvePlain });
  return data instanceof Map ? data : new Map();
}

function toValue(data: Data, at: Origin | undefined): ConfigValue {
  const plain = toPlain(data);
  const altered = leavesOf(plain).find(({ leaf }) => leaf instanceof UnsafeText)?.leaf as UnsafeText | undefined;
  const problem = altered && {
    at,
    message: `Pulumi would not read ${altered.text} as it is written`,
    hint: "put it in quotes",
  };
  const isNested = data instanceof Map || Array.isArray(data);
  const text = isNested ? canonicalJson(plain) : String(plain ?? "");
  return { text, isSecret: isNested && text.includes('{"secure":'), problem };
}

/** Reads Pulumi.yaml and `Pulumi.<stack>.yaml`. A secret's ciphertext stands in for it, so that an edit still shows. */
export function readConfigFiles({ root, name }: Target): StackConfigValues {
  const projectFile = tryFindProjectFile(root);
  const project = readFile(root, projectFile);
  const folder = String(project.get("stackConfigDir") ?? "");
  const stack = readFile(root, resolve(root, folder, `Pulumi.${name}${extname(projectFile ?? "Pulumi.yaml")}`));
  const projectName = String(project.get("name") ?? "specwave");
  const values = new Map<string, ConfigValue>();
  for (const file of [project, stack]) {
    const config = mapAt(file, "config");
    for (const [key, written] of config) {
      // Pulumi.yaml may declare a key, with its type and its default.
      const value =
        file === project && written instanceof Map ? (written.get("value") ?? written.get("default")) : written;
      if (value !== undefined)
        values.set(fullKey(projectName, String(key)), toValue(value, originOf(config, key)?.key));
    }
  }
  const isPartial = stack.has("environment") || [...values.values()].some((each) => each.isSecret);
  return { project: projectName, values, isPartial };
}

const fullKey = (project: string, key: string): string => (key.includes(":") ? key : `${project}:${key}`);

export function configReader({ project, values }: StackConfigValues): ConfigReader {
  function find(key: string): ConfigValue | undefined {
    const found = values.get(fullKey(project, key));
    if (found?.problem) throw new SpecwaveError(found.problem);
    return found;
  }
  function get(key: string): string | undefined {
    const found = find(key);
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
    const text = find(key)?.text;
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
