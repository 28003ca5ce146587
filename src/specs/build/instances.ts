import { type Data, type DataMap, originOf, setOrigins } from "../../core/data.ts";
import { INSTANCE_NAME } from "./names.ts";
import type { SpecReader } from "./reader.ts";

const FIELD = ["instances"];

/** An instance's name, and the variables that it adds to the service's. */
export type Instance = readonly [name: string, variables: DataMap];

function asWritten(name: string, values: DataMap): DataMap {
  const instance: DataMap = new Map([...values, ["name", name]]);
  setOrigins(instance, (key) => originOf(values, key));
  return new Map([["instance", instance]]);
}

/** The values are rendered when they are read, so that a secret among them stays one. */
function byExpression(name: string, key: Data, expression: Data): DataMap {
  const index = typeof key === "string" ? `'${name}'` : name;
  return new Map([
    ["specwave_instances", expression],
    ["instance", `{{ specwave_instances[${index}] | combine({'name': '${name}'}) }}`],
  ]);
}

/** It gives nothing for a spec that has no `instances`. */
export function instancesOf(reader: SpecReader): Instance[] | undefined {
  const written = reader.written(FIELD);
  if (written === undefined) return undefined;
  const before = reader.problems.length;
  const found = written instanceof Map ? undefined : reader.value(FIELD);
  // A map that is secret as a whole has secret keys, and those would be the names of units.
  if (found?.secretPaths?.some((path) => path.length === 0)) {
    const hint = "write the names in clear, and keep only their values in the vault";
    reader.refuse(FIELD, "has names that are made from a secret, but would be stored and shown in clear", hint);
    return [];
  }
  const map = found ? found.value : written;
  const entries =
    map instanceof Map ? [...map].filter(([key, values]) => values !== null && !/^x-/.test(String(key))) : [];
  if (entries.length === 0 && reader.problems.length === before) {
    const hint = "write a map such as { a: {}, b: {} }; to run none on a host, set `state: stopped`";
    reader.refuse(FIELD, "names no instance", hint);
  }
  return entries.flatMap(([key, values]): Instance[] => {
    const path = [...FIELD, String(key)];
    const name = reader.checkName(path, String(key), INSTANCE_NAME);
    if (!(values instanceof Map)) reader.refuse(path, "must be a map", "write {} for an instance with no values");
    else if (values.has("name"))
      reader.refuse([...path, "name"], "is taken by the instance's key", "call it something else");
    else if (name) return [[name, written instanceof Map ? asWritten(name, values) : byExpression(name, key, written)]];
    return [];
  });
}
