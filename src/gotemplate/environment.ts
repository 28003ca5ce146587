import { readFileSync } from "node:fs";
import { resolve } from "node:path";

export type Environment = Readonly<Record<string, string | undefined>>;

/** What a template or a datasource sees of the machine. */
export interface TemplateEnvironment {
  /** Where relative paths start. */
  readonly baseDir: string;
  readonly env: Environment;
}

export function tryGetVariable(env: Environment, name: string): string | undefined {
  return Object.hasOwn(env, name) ? env[name] : undefined;
}

/** A variable, or if it is empty the file that `NAME_FILE` names. Such files hold credentials, so no plan records them. */
export function tryGetenv({ env, baseDir }: TemplateEnvironment, name: string): string | undefined {
  const [value, file] = [tryGetVariable(env, name), tryGetVariable(env, `${name}_FILE`)];
  if (value || !file) return value;
  try {
    return readFileSync(resolve(baseDir, file), "utf8").trim();
  } catch {
    return undefined;
  }
}
