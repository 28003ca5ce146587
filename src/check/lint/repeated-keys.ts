import type { Data } from "../../core/data.ts";
import { repeatedKeys } from "../../core/yaml/source.ts";
import type { ServiceCatalog } from "../../specs/build/catalog.ts";
import type { Observation } from "./rules.ts";

function* repeatsIn(data: Data, seen: Set<Data>): Generator<Observation> {
  if (!(data instanceof Map || Array.isArray(data)) || seen.has(data)) return;
  seen.add(data);
  for (const { key, at, earlier } of data instanceof Map ? repeatedKeys(data) : []) {
    const message = `"${String(key)}" is set again here, so its value on line ${earlier.line} is lost`;
    yield { rule: "repeated-key", at, message, hint: "remove one of the two" };
  }
  for (const value of data.values()) yield* repeatsIn(value, seen);
}

/** Keys that a mapping of variables has twice. Ansible keeps the last. */
export function* repeatedVariables(catalog: ServiceCatalog): Generator<Observation> {
  const seen = new Set<Data>();
  for (const host of catalog.inventory.hosts) {
    for (const { data } of [
      ...catalog.defaultsFiles,
      ...catalog.inventory.layersOf(host),
      ...catalog.varsFilesOf(host),
    ])
      yield* repeatsIn(data, seen);
  }
}
