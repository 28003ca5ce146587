import { formatOrigin, type Origin, type Problem } from "../../core/errors.ts";
import { someOf } from "../../core/prose.ts";
import type { PlannedDirectory, PlannedFile, PlannedService } from "../../model/service.ts";
import { fieldAt, locate, type Spec } from "./spec.ts";

const MOST_HOSTS_NAMED = 5;

/** A file, or a directory, which has no content. */
type Entry = PlannedDirectory & Partial<Pick<PlannedFile, "content">>;

const permissionsOf = ({ owner, group, mode }: Entry): string => `${owner}:${group} ${mode}`;

function disagreement(first: Entry, second: Entry): string | undefined {
  if (first.content?.text !== second.content?.text) return "different content";
  const [a, b] = [permissionsOf(first), permissionsOf(second)];
  return a === b ? undefined : `different permissions (${a} and ${b})`;
}

/** The files of a stack's services, by host and path. Services may share one only if they want it the same. */
export class FileRegister {
  private readonly files = new Map<string, Map<string, { readonly service: string; readonly file: Entry }>>();

  constructor(private readonly specs: readonly Spec[]) {}

  /** Gives the service's clashes with those that were added before it. */
  add({ id, hosts }: Pick<PlannedService, "id" | "hosts">): Problem[] {
    const clashes = new Map<string, { path: string; other: string; hosts: string[] }>();
    for (const host of hosts) {
      const known = this.files.get(host.name) ?? new Map();
      this.files.set(host.name, known);
      for (const file of [...host.files, ...(host.directories ?? [])]) {
        const first = known.get(file.path);
        if (!first) known.set(file.path, { service: id, file });
        const fault = first && disagreement(first.file, file);
        if (!fault) continue;
        const message = `services ${first.service} and ${id} both write ${file.path}, with ${fault}`;
        const clash = clashes.get(message) ?? { path: file.path, other: first.service, hosts: [] as string[] };
        clash.hosts.push(host.name);
        clashes.set(message, clash);
      }
    }
    return [...clashes].map(([message, { path, other, hosts }]) => {
      const there = this.placeOf(other, path);
      return {
        at: this.placeOf(id, path),
        message,
        notes: [...(there ? [`the other is at ${formatOrigin(there)}`] : []), `on ${someOf(hosts, MOST_HOSTS_NAMED)}`],
        hint: "give both the same content, owner, group and mode, or give one another path",
      };
    });
  }

  private placeOf(service: string, path: string): Origin | undefined {
    const spec = this.specs.find(({ name }) => name === service);
    return spec && locate(spec, [fieldAt(spec.data, ["directories", path]) ? "directories" : "files", path]);
  }
}
