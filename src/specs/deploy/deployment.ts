import { decodeEnvValue, scanEnvFile } from "../../core/env-file.ts";
import { sha256 } from "../../core/hash.ts";
import { rememberSecret } from "../../core/redact.ts";
import type { MarkedText } from "../../core/secret.ts";
import { variableDigests } from "../../model/play.ts";
import type { PlannedFile, PlannedHost, PlannedService } from "../../model/service.ts";
import { isMember } from "../../model/service.ts";

export interface HostFile extends PlannedFile {
  /** The bytes of a file that was found on a host and is not UTF-8. They stand in for `content`. */
  readonly base64?: string;
}

/** All that a service puts on one host, wherever that is and however it is reached. A revision stores it whole. */
export interface Deployment extends Omit<PlannedHost, "name" | "connection" | "sources"> {
  readonly files: readonly HostFile[];
  /** A link `current` that someone else made, as it was found. */
  readonly link?: { readonly path: string; readonly target: string };
  readonly roles: readonly string[];
  /** A digest of the files and the variables that they may read. */
  readonly roleInputs?: string;
}

export const NOTHING: Deployment = { packages: [], files: [], roles: [] };

export function deploymentOf(service: PlannedService, host: PlannedHost): Deployment {
  const { name, connection, sources, ...rest } = host;
  const { names: roles = [], inputs } = (isMember(host) && service.roles) || {};
  return inputs
    ? { ...rest, roles, roleInputs: digestOf([inputs.files, variableDigests(inputs)[name]]) }
    : { ...rest, roles };
}

/** A deployment as one of its processes sees it. A `cli` has one with no unit. */
export interface Process extends Deployment {
  readonly instance?: string;
}

export function processesOf(deployment: Deployment): Process[] {
  const { instances, files } = deployment;
  if (!instances) return [deployment];
  return instances.map(({ name, unit, check, probe }) => {
    const own = files.filter(({ instance = name }) => instance === name);
    return { ...deployment, instances: undefined, instance: name, unit, check, probe, files: own };
  });
}

/** The units that it enables. */
export const unitsOf = (deployment: Deployment): string[] => processesOf(deployment).flatMap(({ unit }) => unit ?? []);

/** Its units, with the one that its timer starts. */
export const allUnitsOf = (deployment: Deployment): string[] => [
  ...unitsOf(deployment),
  ...(deployment.job ? [deployment.job.unit] : []),
];

export const bytesOf = ({ base64, content, encoding }: HostFile): Buffer =>
  base64 === undefined ? Buffer.from(content.text, encoding) : Buffer.from(base64, "base64");

export const isEnvFile = ({ role }: HostFile): boolean => role === "environment" || role === "secrets";

/** A plain hash, so it is fit only for the host's own records: secrets could be guessed from it. */
export function digestOf(value: unknown): string {
  const sortKeys = (_key: string, item: unknown): unknown =>
    typeof item === "object" && item !== null && !Array.isArray(item)
      ? Object.fromEntries(Object.entries(item).sort(([a], [b]) => (a < b ? -1 : 1)))
      : item;
  return sha256(JSON.stringify(value, sortKeys));
}

export function variablesOf({ text, secrets }: MarkedText): { name: string; value: string; isSecret: boolean }[] {
  return scanEnvFile(text).flatMap(({ name, valueStart, end }) => {
    const isSecret = secrets.some(([from, to]) => from < end && to > valueStart);
    return name === undefined ? [] : [{ name, value: decodeEnvValue(text.slice(valueStart, end)), isSecret }];
  });
}

/** The variables that the service's process gets, or its first instance. */
export function environmentOf(deployment: Deployment): Map<string, string> {
  const [{ files } = deployment] = processesOf(deployment);
  const variables = files.filter(isEnvFile).flatMap((file) => variablesOf(file.content));
  return new Map(variables.map(({ name, value }) => [name, value]));
}

/** Has whatever a host prints masked: each secret as written, as the process gets it, and a URL's password alone. */
export function rememberSecretsIn(deployment: Deployment): void {
  const { files, beforeRestart, drain, undrain } = deployment;
  const commands = processesOf(deployment).flatMap(({ check, probe }) => [
    check,
    probe?.type === "command" ? probe.command : probe?.type === "tcp" ? undefined : probe?.path,
  ]);
  const all = [...files.map((file) => file.content), beforeRestart, drain?.run, undrain?.run, ...commands];
  const texts = all.filter((text) => text !== undefined);
  const written = texts.flatMap(({ text, secrets }) => secrets.map((span) => text.slice(...span)));
  const variables = files.filter(isEnvFile).flatMap((file) => variablesOf(file.content));
  const values = variables.filter(({ isSecret }) => isSecret).map(({ value }) => value);
  const unescaped = written.map((text) => text.replaceAll("%%", "%"));
  const unquoted = unescaped.map((text) => text.replaceAll("$$", "$").replace(/\\(["\\])/g, "$1"));
  for (const secret of [...written, ...unescaped, ...unquoted, ...written.map(decodeEnvValue), ...values]) {
    rememberSecret(secret);
    for (const password of passwordsInUrls(secret)) rememberSecret(password);
  }
}

export function passwordsInUrls(text: string): string[] {
  return [...text.matchAll(/:\/\/[^\s:/@]*:([^\s@]+)@/g)].map(([, password = ""]) => password);
}
