// Planned units as a test sees them.
import { SpecwaveError } from "../core/errors.ts";
import { type Json, type JsonObject, MASK, maskText } from "../core/secret.ts";
import { didYouMean } from "../core/suggest.ts";
import { mapLeaves } from "../helm/values.ts";
import type { PlannedRelease } from "../model/release.ts";
import type { PlannedHost, PlannedService } from "../model/service.ts";
import type { PlannedTask } from "../model/task.ts";
import { keyOf, type Unit } from "../model/unit.ts";
import { fromEntries } from "../releases/preview/entries.ts";
import { renderOffline } from "../releases/preview/offline.ts";
import type { TestHost, TestRelease, TestService, TestTask, TestUnit } from "./types.ts";

/** The one item that has this name. `owner` and `what` are for the error. */
export function pick<Item>(
  items: readonly Item[],
  nameOf: (item: Item) => string,
  name: string,
  owner: string,
  what: string,
): Item {
  const [found, other] = items.filter((item) => nameOf(item) === name);
  if (other)
    throw new SpecwaveError({
      message: `${owner} has more than one ${what} "${name}"`,
      hint: "give its namespace too",
    });
  if (found) return found;
  throw new SpecwaveError({ message: `${owner} has no ${what} "${name}"`, hint: didYouMean(name, items.map(nameOf)) });
}

const common = (unit: Unit): TestUnit => ({
  unit: keyOf(unit),
  labels: unit.labels,
  needs: unit.needs.map((need) => need.unit),
});

function maskedValues({ values: { json, secrets, secretKeys = [] } }: PlannedRelease): JsonObject {
  const masked = mapLeaves(json, (leaf, path) =>
    secrets.some((each) => each.every((step, index) => path[index] === step)) ? MASK : leaf,
  );
  const withoutKeys = (_: string, node: Json): Json =>
    typeof node === "object" && node !== null && !Array.isArray(node)
      ? Object.fromEntries(Object.entries(node).map(([key, item]) => [secretKeys.includes(key) ? MASK : key, item]))
      : node;
  return JSON.parse(JSON.stringify(masked, withoutKeys));
}

export async function testRelease(release: PlannedRelease, root: string): Promise<TestRelease> {
  const { id, name, namespaceName: own = "default" } = release;
  const objects = fromEntries(await renderOffline(release, { root })).map(({ body }) => body);
  return {
    ...common(release),
    name,
    namespace: own,
    values: maskedValues(release),
    objects,
    object(kind, wanted, namespace) {
      const alike = objects.filter(
        (each) => each.kind === kind && (!namespace || (each.metadata.namespace || own) === namespace),
      );
      return pick(alike, ({ metadata }) => metadata.name, wanted, `release ${id}`, kind) as never;
    },
  };
}

function testHost(service: string, { name, files: planned, packages }: PlannedHost): TestHost {
  const files = planned.map(({ path, content, mode, owner, group }) => ({
    path,
    content: maskText(content),
    mode,
    owner,
    group,
  }));
  return {
    name,
    files,
    packages,
    file: (path) => pick(files, (each) => each.path, path, `service ${service} on ${name}`, "file").content,
  };
}

export function testService(service: PlannedService, ports: TestService["ports"] = {}): TestService {
  const hosts = service.hosts.map((host) => testHost(service.id, host));
  return {
    ...common(service),
    name: service.id,
    ports,
    hosts,
    host: (name) => pick(hosts, (each) => each.name, name, `service ${service.id}`, "host"),
  };
}

export function testTask(task: PlannedTask): TestTask {
  const environment = Object.fromEntries(
    Object.entries(task.environment).map(([name, value]) => [name, maskText(value)]),
  );
  return { ...common(task), name: task.id, run: task.run, environment, host: task.host?.name };
}
