import { readVariables } from "../ansible/data-file.ts";
import { toJson } from "../ansible/dump.ts";
import { type Data, type DataMap, originAt } from "../core/data.ts";
import { Gatherer, type Problem } from "../core/errors.ts";
import { displayPath } from "../core/files.ts";
import { formatPath } from "../core/validate.ts";
import { compareText } from "../jinja/values/text.ts";
import type { ServiceCatalog } from "../specs/build/catalog.ts";
import { SpecReader } from "../specs/build/reader.ts";
import type { Spec } from "../specs/build/spec.ts";
import { follow, isSameData, leavesOf, masked, rootEntry } from "./variables/paths.ts";

/** A spec's ports on one host, by name. One that does not render to a port is left out, and is among `problems`. */
export function portsOn(
  catalog: ServiceCatalog,
  spec: Spec,
  host: string | undefined,
): { ports: Map<string, number>; problems: readonly Problem[] } {
  const reader = new SpecReader(spec, catalog.scopeOf(spec, host));
  const written = spec.data.get("ports");
  const ports = new Map<string, number>();
  for (const name of written instanceof Map ? [...written.keys()].map(String) : []) {
    const port = reader.whole(["ports", name], 0, 65535);
    if (port !== undefined) ports.set(name, port);
  }
  return { ports, problems: reader.problems };
}

/** Each port as a number where all the spec's hosts agree on it. Otherwise it stays a template, for Ansible to render. */
function projectSpec(catalog: ServiceCatalog, spec: Spec, gatherer: Gatherer): DataMap {
  const written = spec.data.get("ports");
  const hosts = catalog.hostsOf(spec);
  const results = (hosts.length > 0 ? hosts : [undefined]).map((host) => portsOn(catalog, spec, host));
  if (hosts.length > 0) gatherer.add(results.flatMap(({ problems }) => problems));
  return new Map(
    [...(written instanceof Map ? written : [])].map(([name, template]): [Data, Data] => {
      const [port, ...others] = new Set(results.map(({ ports }) => ports.get(String(name))));
      return [name, port !== undefined && others.length === 0 ? BigInt(port) : masked(template)];
    }),
  );
}

/** The variable `ports` as a file of variables, in the order of the services' names. */
export function projectPorts(catalog: ServiceCatalog): DataMap {
  const gatherer = new Gatherer();
  const ports: DataMap = new Map();
  for (const spec of catalog.specs.toSorted((a, b) => compareText(a.name, b.name))) {
    gatherer.add(spec.problems);
    if (spec.problems.length === 0) gatherer.attempt(() => ports.set(spec.name, projectSpec(catalog, spec, gatherer)));
  }
  gatherer.throwIfAny();
  return new Map([["ports", ports]]);
}

/** Where a file's `ports` differ from the projection. Its comments, order and other variables do not matter. */
export function staleEntries(catalog: ServiceCatalog, projection: DataMap, path: string): Problem[] {
  const file = displayPath(catalog.root, path);
  const stored = readVariables(catalog.root, path, { keyring: catalog.keyring });
  const problemAt = (steps: readonly string[], fault: string): Problem => ({
    at: originAt(stored, steps)?.key ?? { file },
    message: `${formatPath(steps)} ${fault}`,
  });
  const changed = leavesOf(rootEntry(projection)).flatMap(({ path: steps, value }) => {
    const found = follow(stored, steps);
    if (found.path.length < steps.length) return problemAt(steps, `is missing; it should be ${toJson(value)}`);
    const same = isSameData(found.value, value) || (found.value instanceof Map && value instanceof Map);
    return same ? [] : problemAt(steps, `is ${toJson(masked(found.value))}, but should be ${toJson(value)}`);
  });
  const left = leavesOf(rootEntry(stored)).filter(
    ({ path: steps }) => steps[0] === "ports" && follow(projection, steps).path.length < steps.length,
  );
  return [...changed, ...left.map(({ path: steps }) => problemAt(steps, "is in no spec"))];
}
