import { type MarkedText, maskText } from "../../core/secret.ts";
import type { HandlerContext, Snapshot } from "../../model/handler.ts";
import type { Probe } from "../../model/service.ts";
import { isMember } from "../../model/service.ts";
import type { Deployment, HostFile } from "./deployment.ts";
import { mergeLines } from "./merge-lines.ts";
import type { ServiceState } from "./state.ts";

export interface ShownHost {
  readonly name: string;
  readonly deployment: Deployment;
  /** The paths of files that should be there and are not. */
  readonly missing?: readonly string[];
}

type Mask = (text: MarkedText) => string;

/** An entry for each file's path, whichever hosts have it, beside `hosts`, `deploy` and `rollout`. */
export function snapshotOf(
  { serial, autoRollback, stableSeconds }: Pick<ServiceState, "serial" | "autoRollback" | "stableSeconds">,
  hosts: readonly ShownHost[],
  context: HandlerContext,
): Snapshot {
  const mask: Mask = (text) => maskText(text, context.standIn);
  const entries = new Map<string, Map<string, string>>();
  const add = (key: string, host: string, text: string): unknown =>
    entries.set(key, (entries.get(key) ?? new Map<string, string>()).set(host, text));

  for (const { name, deployment, missing = [] } of hosts) {
    for (const file of deployment.files) add(file.path, name, showFile(file, mask));
    for (const path of missing) add(path, name, "(missing)\n");
    if (isMember(deployment)) add("deploy", name, asLines(showSettings(deployment, mask)));
  }
  const names = hosts.map(({ name, deployment }) => (isMember(deployment) ? name : `${name} (files only)`));
  const stable = stableSeconds === undefined ? [] : [`stable ${stableSeconds}s`];
  return {
    hosts: asLines(names),
    rollout: asLines([`serial ${serial}`, `auto_rollback ${autoRollback}`, ...stable]),
    ...Object.fromEntries([...entries].map(([key, texts]) => [key, mergeLines(texts)])),
  };
}

const asLines = (lines: readonly string[]): string => lines.map((line) => `${line}\n`).join("");

function showFile({ owner, group, mode, content }: HostFile, mask: Mask): string {
  const text = mask(content);
  const ending = text === "" || text.endsWith("\n") ? "" : "\n(no line break at the end)\n";
  return `(${owner}:${group} ${mode})\n${text}${ending}`;
}

function showSettings({ account, packages, unit, beforeRestart, probe, roles }: Deployment, mask: Mask): string[] {
  return [
    ...(account ? [`user ${account.user}:${account.group}`] : []),
    ...packages.map(({ name, version }) => (version ? `package ${name} ${version}` : `package ${name}`)),
    ...roles.map((role) => `role ${role}`),
    ...(beforeRestart ? [`before_restart ${mask(beforeRestart).trimEnd()}`] : []),
    ...(unit ? [`unit ${unit}`] : []),
    ...(probe ? [`probe ${showProbe(probe, mask)}`] : []),
  ];
}

function showProbe(probe: Probe, mask: Mask): string {
  const timing = `(${probe.tries} tries of ${probe.timeoutSeconds}s, ${probe.intervalSeconds}s apart)`;
  if (probe.type === "command") return `${mask(probe.command).trimEnd()} ${timing}`;
  return `${probe.type}://${probe.host}:${probe.port}${probe.type === "tcp" ? "" : mask(probe.path)} ${timing}`;
}
