import { redact } from "../../core/redact.ts";
import type { HandlerContext, RollbackPreview, Snapshot } from "../../model/handler.ts";
import { audit, readHost } from "./audit.ts";
import type { HostTarget } from "./converge.ts";
import { type HostFile, isEnvFile, variablesOf } from "./deployment.ts";
import { effectOf, summarizeEffects } from "./effects.ts";
import { asFound, hasContent } from "./inspect.ts";
import { planRollback, snapshotWith } from "./rollback.ts";
import type { ShownHost } from "./snapshot.ts";
import type { ServiceState } from "./state.ts";

export async function previewRollback(
  state: ServiceState,
  to: number | undefined,
  context: HandlerContext,
  applied: Snapshot,
): Promise<RollbackPreview> {
  const { number, pauseSeconds, goals, changing, left } = await planRollback(state, to, context);
  const then = goals.map(({ host, deployment }) => ({ name: host.name, deployment }));
  const now = await Promise.all(goals.map((target) => showNow(target, context)));
  // A value that is secret in one of the two revisions may have been written in clear in the other.
  const mask = (text: string): string => (context.options.reveal ? text : redact(text));
  const snapshot = (of: ServiceState, shown: readonly ShownHost[]): Snapshot =>
    Object.fromEntries(
      Object.entries(snapshotWith(of, shown, applied, context)).map(([key, text]) => [key, mask(text)]),
    );
  return {
    revision: number,
    before: snapshot(state, now),
    after: snapshot({ ...state, pauseSeconds }, then),
    secrets: [...new Set(changing.flatMap(secretsGoingBack))],
    notes: [...left.values()].map(({ message }) => message.replace("was not", "would not be")),
    ...summarizeEffects(await Promise.all(changing.map(effectOf))),
  };
}

/** A host as it is, changes by hand included. A rollback leaves drop-ins that were made by hand, so they are left out. */
async function showNow({ host, deployment, found }: HostTarget, context: HandlerContext): Promise<ShownHost> {
  const reading = await readHost(host, deployment);
  const { shown } = audit({ ...reading, found: { ...reading.found, dropIns: [] } }, host, context);
  const { files } = shown.deployment;
  const unclaimed = asFound(deployment, found).files.filter(({ path }) => !files.some((file) => file.path === path));
  return { ...shown, deployment: { ...shown.deployment, files: [...files, ...unclaimed] } };
}

function secretsGoingBack({ deployment, found }: HostTarget): string[] {
  return deployment.files.flatMap((file) => {
    const real = found.files.get(file.path);
    return hasContent(file, real) ? [] : changedSecrets(file, real?.bytes.toString() ?? "");
  });
}

function changedSecrets(file: HostFile, now: string): string[] {
  const { path, content } = file;
  if (!isEnvFile(file)) {
    // Whole lines are compared, since an old secret may be a part of the new one.
    const lines = new Set(now.split("\n"));
    const linesOf = ([start, end]: readonly [number, number]): string[] => {
      const last = content.text.indexOf("\n", end - 1);
      return content.text.slice(content.text.lastIndexOf("\n", start) + 1, last < 0 ? undefined : last).split("\n");
    };
    return content.secrets.flatMap(linesOf).every((line) => lines.has(line)) ? [] : [`a secret in ${path}`];
  }
  const values = new Map(variablesOf({ text: now, secrets: [] }).map(({ name, value }) => [name, value]));
  return variablesOf(content)
    .filter(({ name, value, isSecret }) => isSecret && values.get(name) !== value)
    .map(({ name }) => `${name} in ${path}`);
}
