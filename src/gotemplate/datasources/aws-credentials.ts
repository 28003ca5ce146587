import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { exec, tryFindProgram } from "../../core/exec.ts";
import { type Environment, type TemplateEnvironment, tryGetenv } from "../environment.ts";
import { timeoutMsOf } from "./network.ts";

export interface AwsCredentials {
  readonly accessKeyId: string;
  readonly secretAccessKey: string;
  readonly sessionToken?: string;
}

/** A profile's settings from the shared config and credentials files. */
export function readProfile(name: string, env: Environment): Map<string, string> {
  const folder = join(env.HOME ?? homedir(), ".aws");
  const files = [
    env.AWS_CONFIG_FILE ?? join(folder, "config"),
    env.AWS_SHARED_CREDENTIALS_FILE ?? join(folder, "credentials"),
  ];
  const settings = new Map<string, string>();
  for (const section of files.filter(existsSync).flatMap((file) => readFileSync(file, "utf8").split(/^\s*(?=\[)/m))) {
    if (/^\[(?:profile +)?(.*?)\]/.exec(section)?.[1] !== name) continue;
    for (const [, key = "", value = ""] of section.matchAll(/^(\w+) *= *(\S+)/gm)) settings.set(key, value);
  }
  return settings;
}

function tryKeys(get: (name: string) => string | undefined): AwsCredentials | undefined {
  const [accessKeyId, secretAccessKey] = [get("AWS_ACCESS_KEY_ID"), get("AWS_SECRET_ACCESS_KEY")];
  return accessKeyId && secretAccessKey
    ? { accessKeyId, secretAccessKey, sessionToken: get("AWS_SESSION_TOKEN") || undefined }
    : undefined;
}

/** Keys from the environment or a profile. Roles, SSO and the rest are left to the `aws` program. */
export async function findAwsCredentials(
  profile: string | undefined,
  host: TemplateEnvironment,
): Promise<AwsCredentials> {
  const { env } = host;
  const name = profile ?? env.AWS_PROFILE;
  const settings = readProfile(name ?? "default", env);
  const fromEnvironment = profile ? undefined : tryKeys((key) => tryGetenv(host, key));
  const keys =
    fromEnvironment ?? (settings.has("role_arn") ? undefined : tryKeys((key) => settings.get(key.toLowerCase())));
  if (keys) return keys;
  const aws = tryFindProgram("aws", env.PATH ?? "");
  const options = { env: { ...env, AWS_PROFILE: name }, timeoutMs: timeoutMsOf(env) };
  const result = aws
    ? await exec(aws, ["configure", "export-credentials", "--format", "env-no-export"], options)
    : undefined;
  const exported = tryKeys((key) => new RegExp(`^${key}=(.*)$`, "m").exec(result?.stdout ?? "")?.[1]);
  if (exported) return exported;
  const said = result?.code === null ? "it did not answer in time" : result?.stderr.replace(/\s+/g, " ").trim();
  const advice = "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, sign in with `aws`, or set AWS_ANON=true";
  throw new Error(`no AWS credentials${said ? ` (aws: ${said})` : ""}; ${advice}`);
}
