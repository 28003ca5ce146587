import { type Connection, type Delegates, type HostCommand, LOCAL, type PlannedHost } from "../../model/service.ts";
import type { ServiceCatalog } from "./catalog.ts";
import { HOST_NAME } from "./names.ts";
import type { SpecReader } from "./reader.ts";

type Step = "drain" | "undrain";

export function hostCommandOf(reader: SpecReader, { inventory }: ServiceCatalog, step: Step): HostCommand | undefined {
  const path = ["deploy", step];
  const isMap = reader.written(path) instanceof Map;
  const run = reader.command(isMap ? [...path, "run"] : path);
  const pattern = reader.text([...path, "host"])?.trim();
  if (!run || pattern === undefined) return run && { run };
  // As in Ansible, localhost needs no place in the inventory.
  const isImplicit = ["localhost", "127.0.0.1"].includes(pattern) && !inventory.hosts.includes(pattern);
  return { run, host: isImplicit ? LOCAL : pattern };
}

/** The other hosts that one host's `drain` and `undrain` run on. */
export function delegatesOf(
  reader: SpecReader,
  { inventory }: ServiceCatalog,
  host: Pick<PlannedHost, Step>,
  connectionOf: (host: string) => Connection,
): Delegates {
  const entries = (["drain", "undrain"] as const).flatMap((step) => {
    const pattern = host[step]?.host;
    if (pattern === undefined || pattern === LOCAL) return [];
    const path = ["deploy", step, "host"];
    const names = reader.attempt(() => inventory.match(pattern, reader.locate(path)));
    if (names?.length === 0) reader.refuse(path, `"${pattern}" matches no host`, "give a host pattern, or local");
    const hosts = (names ?? []).flatMap((name) => {
      const connection = reader.checkName(path, name, HOST_NAME) && reader.attempt(() => connectionOf(name));
      return connection ? { name, connection } : [];
    });
    return [[pattern, hosts] as const];
  });
  return Object.fromEntries(entries);
}
