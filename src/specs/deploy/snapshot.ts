import { type MarkedText, maskText } from "../../core/secret.ts";
import type { HandlerContext, Snapshot } from "../../model/handler.ts";
import type { Artifact, Probe } from "../../model/service.ts";
import { isMember } from "../../model/service.ts";
import { type Deployment, type HostFile, processesOf } from "./deployment.ts";
import { mergeLines, splitLines } from "./merge-lines.ts";
import type { RolloutSettings } from "./state.ts";

export interface ShownHost {
  readonly name: string;
  readonly deployment: Deployment;
  /** The paths of files that should be there and are not. */
  readonly missing?: readonly string[];
  /** Words to put on lines of the `deploy` entry, such as `stopped` on `unit`. */
  readonly remarks?: readonly (readonly [subject: string, word: string])[];
}

type Mask = (text: MarkedText) => string;

/** An entry for each file's path, whichever hosts have it, beside `hosts`, `deploy` and `rollout`. */
export function snapshotOf(
  { serial, autoRollback, stableSeconds, pauseSeconds, delegates = {} }: RolloutSettings,
  hosts: readonly ShownHost[],
  context: HandlerContext,
): Snapshot {
  const entries = new Map<string, Map<string, string>>();
  for (const host of hosts) {
    for (const [key, text] of hostEntries(host, context)) {
      entries.set(key, (entries.get(key) ?? new Map<string, string>()).set(host.name, text));
    }
  }
  const names = hosts.map(({ name, deployment }) => (isMember(deployment) ? name : `${name} (files only)`));
  const stable = stableSeconds === undefined ? [] : [`stable ${stableSeconds}s`];
  const pause = pauseSeconds === undefined ? [] : [`pause ${pauseSeconds}s`];
  const patterns = new Set(hosts.flatMap(({ deployment: { drain, undrain } }) => [drain?.host, undrain?.host]));
  const helpers = Object.entries(delegates)
    .filter(([pattern]) => patterns.has(pattern))
    .map(([pattern, matched]) => `${pattern} means ${matched.map(({ name }) => name).join(", ")}`);
  return {
    hosts: asLines(names),
    rollout: asLines([`serial ${serial}`, `auto_rollback ${autoRollback}`, ...stable, ...pause, ...helpers.sort()]),
    ...Object.fromEntries([...entries].map(([key, texts]) => [key, mergeLines(texts)])),
  };
}

export const hasEntry = (deployment: Deployment, key: string): boolean =>
  key === "deploy" ? isMember(deployment) : deployment.files.some(({ path }) => path === key);

/** The entries of one host. */
export function hostEntries(
  { deployment, missing = [], remarks }: ShownHost,
  context: HandlerContext,
): Map<string, string> {
  const mask: Mask = (text) => maskText(text, context.standIn);
  const entries = new Map(deployment.files.map((file) => [file.path, showFile(file, mask)]));
  for (const path of missing) entries.set(path, "(missing)\n");
  if (isMember(deployment)) entries.set("deploy", asLines(showSettings(deployment, remarks ?? [], mask)));
  return entries;
}

/**
 * A snapshot in which some hosts have other text for some entries. A text that is unset takes the entry from its host.
 * The other hosts keep their lines, so they need not be read.
 */
export function patchSnapshot(
  snapshot: Snapshot,
  patches: ReadonlyMap<string, ReadonlyMap<string, string | undefined>>,
  isOnHost: (key: string, host: string) => boolean,
): Snapshot {
  const listed = (snapshot.hosts ?? "").split("\n").filter(Boolean);
  const hosts = [...new Set([...listed.map((line) => line.replace(/ \(files only\)$/, "")), ...patches.keys()])];
  const patched = new Map(Object.entries(snapshot));
  for (const key of new Set([...patches.values()].flatMap((texts) => [...texts.keys()]))) {
    const merged = snapshot[key];
    const texts = merged === undefined ? undefined : splitLines(merged, hosts, (host) => isOnHost(key, host));
    const now = hosts.flatMap((host) => {
      const text = patches.get(host)?.has(key) ? patches.get(host)?.get(key) : texts?.get(host);
      return text === undefined ? [] : [[host, text] as const];
    });
    if (now.length > 0) patched.set(key, mergeLines(new Map(now)));
    else patched.delete(key);
  }
  return Object.fromEntries(patched);
}

const asLines = (lines: readonly string[]): string => lines.map((line) => `${line}\n`).join("");

function showFile({ owner, group, mode, content, onChange }: HostFile, mask: Mask): string {
  const text = mask(content);
  const ending = text === "" || text.endsWith("\n") ? "" : "\n(no line break at the end)\n";
  return `(${owner}:${group} ${mode}${onChange ? `, on_change ${onChange}` : ""})\n${text}${ending}`;
}

function showSettings(deployment: Deployment, remarks: NonNullable<ShownHost["remarks"]>, mask: Mask): string[] {
  const { account, packages, artifact, directories = [], stopped, drain, undrain, beforeRestart, roles } = deployment;
  const line = (subject: string, value?: string): string => {
    const words = remarks.filter(([about]) => about === subject).map(([, word]) => word);
    return [subject, value, words.length > 0 && `(${words.join(", ")})`].filter(Boolean).join(" ");
  };
  const command = (name: string, run: MarkedText | undefined, where?: string): string[] =>
    run ? [`${name} ${where === undefined ? "" : `on ${where}: `}${mask(run).trimEnd()}`] : [];
  return [
    ...(account ? [line("user", `${account.user}:${account.group}`)] : []),
    ...packages.map(({ name, version }) => line(`package ${name}`, version)),
    ...(artifact ? [line("artifact", showArtifact(artifact))] : []),
    ...directories.map(({ path, owner, group, mode }) => line(`directory ${path}`, `${owner}:${group} ${mode}`)),
    ...roles.map((role) => `role ${role}`),
    ...command("drain", drain?.run, drain?.host),
    ...command("before_restart", beforeRestart),
    ...(stopped ? ["state stopped"] : []),
    ...processesOf(deployment).flatMap(({ unit, check, probe }) => [
      ...(unit ? [line(`unit ${unit}`)] : []),
      ...command("check", check),
      ...(probe ? [`probe ${showProbe(probe, mask)}`] : []),
    ]),
    ...command("undrain", undrain?.run, undrain?.host),
  ];
}

function showArtifact({ version, kind, size, sha256, strip, keep }: Artifact): string {
  const facts = [kind, size && `${size} bytes`, `sha256 ${sha256}`, strip && `strip ${strip}`, `keep ${keep}`];
  return `${version === undefined ? "" : `${version} `}(${facts.filter(Boolean).join(", ")})`;
}

function showProbe(probe: Probe, mask: Mask): string {
  const timing = `(${probe.tries} tries of ${probe.timeoutSeconds}s, ${probe.intervalSeconds}s apart)`;
  if (probe.type === "command") return `${mask(probe.command).trimEnd()} ${timing}`;
  return `${probe.type}://${probe.host}:${probe.port}${probe.type === "tcp" ? "" : mask(probe.path)} ${timing}`;
}
