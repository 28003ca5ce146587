import { type MarkedText, maskText } from "../../core/secret.ts";
import type { HandlerContext, Snapshot } from "../../model/handler.ts";
import type { Probe } from "../../model/service.ts";
import { isMember } from "../../model/service.ts";
import type { Deployment, HostFile } from "./deployment.ts";
import { mergeLines, splitLines } from "./merge-lines.ts";
import type { ServiceState } from "./state.ts";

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
  { serial, autoRollback, stableSeconds }: Pick<ServiceState, "serial" | "autoRollback" | "stableSeconds">,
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
  return {
    hosts: asLines(names),
    rollout: asLines([`serial ${serial}`, `auto_rollback ${autoRollback}`, ...stable]),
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

function showFile({ owner, group, mode, content }: HostFile, mask: Mask): string {
  const text = mask(content);
  const ending = text === "" || text.endsWith("\n") ? "" : "\n(no line break at the end)\n";
  return `(${owner}:${group} ${mode})\n${text}${ending}`;
}

function showSettings(deployment: Deployment, remarks: NonNullable<ShownHost["remarks"]>, mask: Mask): string[] {
  const { account, packages, unit, beforeRestart, probe, roles } = deployment;
  const line = (subject: string, value: string | undefined): string => {
    const words = remarks.filter(([about]) => about === subject).map(([, word]) => word);
    return [subject, value, words.length > 0 && `(${words.join(", ")})`].filter(Boolean).join(" ");
  };
  return [
    ...(account ? [line("user", `${account.user}:${account.group}`)] : []),
    ...packages.map(({ name, version }) => line(`package ${name}`, version)),
    ...roles.map((role) => `role ${role}`),
    ...(beforeRestart ? [`before_restart ${mask(beforeRestart).trimEnd()}`] : []),
    ...(unit ? [line("unit", unit)] : []),
    ...(probe ? [`probe ${showProbe(probe, mask)}`] : []),
  ];
}

function showProbe(probe: Probe, mask: Mask): string {
  const timing = `(${probe.tries} tries of ${probe.timeoutSeconds}s, ${probe.intervalSeconds}s apart)`;
  if (probe.type === "command") return `${mask(probe.command).trimEnd()} ${timing}`;
  return `${probe.type}://${probe.host}:${probe.port}${probe.type === "tcp" ? "" : mask(probe.path)} ${timing}`;
}
