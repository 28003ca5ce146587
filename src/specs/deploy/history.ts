import { Unreachable } from "../../hosts/host.ts";
import type { HandlerContext, Revision } from "../../model/handler.ts";
import { nameOf } from "./artifact.ts";
import { type Deployment, digestOf, NOTHING } from "./deployment.ts";
import { isHostFailure, orUnreachable, summarize } from "./reach.ts";
import { isGood, REVISIONS_KEPT, type RevisionEntry, readRecord, readRevision } from "./record.ts";
import { locate } from "./rename.ts";
import type { ServiceHost } from "./service-host.ts";
import { mapHosts, type ServiceState } from "./state.ts";

const OUTCOMES = { found: "found", deployed: "deployed", failed: "failed", started: "interrupted" } as const;

/** What one host has of a revision. */
interface Part {
  readonly host: string;
  readonly entry: RevisionEntry;
  /** It is unset when the revision before is no longer on the host. */
  readonly changed?: readonly string[];
}

/** Gathers the revisions from the hosts' records, oldest first. */
export async function history(state: ServiceState, context: HandlerContext): Promise<Revision[]> {
  const revisions = new Map<number, Part[]>();
  const answers = await mapHosts(state, context, (host) =>
    orUnreachable(locate(host).then((found) => readParts(found, context))),
  );
  for (const parts of answers) {
    if (parts instanceof Unreachable) {
      if (answers.every((answer) => answer instanceof Unreachable)) throw parts;
      context.note(`${summarize(parts)}; its revisions are left out`);
      continue;
    }
    for (const part of parts) revisions.set(part.entry.number, [...(revisions.get(part.entry.number) ?? []), part]);
  }
  return [...revisions].sort(([a], [b]) => a - b).flatMap(([, parts]) => revisionOf(parts, state.hosts.length));
}

async function readParts(host: ServiceHost, context: HandlerContext): Promise<Part[]> {
  const entries = (await readRecord(host))?.revisions ?? [];
  const tryRead = ({ number }: RevisionEntry): Promise<Deployment | undefined> =>
    readRevision(host, number).catch((error: unknown) => {
      if (!isHostFailure(error, context)) throw error;
      return undefined;
    });
  const deployments = await Promise.all(entries.map(tryRead));
  return entries.map((entry, index) => {
    const previous = entries.slice(0, index).findLastIndex(isGood);
    const isFirst = previous < 0 && entries.length < REVISIONS_KEPT;
    const [before, after] = [isFirst ? NOTHING : deployments[previous], deployments[index]];
    return { host: host.name, entry, changed: before && after && changedFiles(before, after) };
  });
}

function changedFiles(before: Deployment, after: Deployment): string[] {
  const digests = ({ files }: Deployment): Map<string, string> =>
    new Map(files.map((file) => [file.path, digestOf({ ...file, content: file.content.text })]));
  const [old, now] = [digests(before), digests(after)];
  return [...now.keys(), ...old.keys()].filter((path) => old.get(path) !== now.get(path));
}

function revisionOf(parts: readonly Part[], hostCount: number): Revision[] {
  const entries = parts.map(({ entry }) => entry).sort((a, b) => a.time.localeCompare(b.time));
  const [first] = entries;
  if (!first) return [];
  const outcomes = Object.entries(OUTCOMES).flatMap(([outcome, word]) => {
    const hosts = parts.filter(({ entry }) => entry.outcome === outcome).map(({ host }) => host);
    if (hosts.length === 0) return [];
    return hosts.length === hostCount ? word : `${word} on ${hosts.join(", ")}`;
  });
  const { number, time, user, commit, rollbackTo } = first;
  const outcome = (rollbackTo === undefined ? "" : `rollback to ${rollbackTo}: `) + outcomes.join("; ");
  const packages = entries.flatMap(({ versions, artifact }) => [
    ...(artifact ? [nameOf(artifact)] : []),
    ...Object.entries(versions).map((pair) => pair.join(" ")),
  ]);
  const changed = [...new Set(parts.flatMap((part) => part.changed ?? []))].sort();
  return [
    {
      number,
      time,
      user,
      commit,
      ...(entries.some(({ dirty }) => dirty) && { dirty: true }),
      outcome,
      ...(packages.length > 0 && { versions: [...new Set(packages)].join(", ") }),
      ...(parts.some((part) => part.changed) && { changed }),
    },
  ];
}
