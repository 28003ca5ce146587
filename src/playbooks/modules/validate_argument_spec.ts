import { tryBoolean } from "../../ansible/boolean.ts";
import { isPlainObject } from "../../core/data.ts";
import { defineModule, fail } from "../module/define.ts";
import * as p from "../module/parameters.ts";

type Spec = Record<string, unknown>;

const isNumeric = (value: unknown): boolean =>
  typeof value !== "object" && String(value).trim() !== "" && !Number.isNaN(Number(value));

/** Whether Ansible could convert a value to each type. Nothing is converted: the role gets what it was given. */
const FITS: Readonly<Record<string, (value: unknown) => boolean>> = {
  bool: (value) => typeof value !== "object" && tryBoolean(String(value)) !== undefined,
  int: (value) => isNumeric(value) && Number.isInteger(Number(value)),
  float: isNumeric,
  list: (value) => !isPlainObject(value),
  dict: (value) => isPlainObject(value) || (typeof value === "string" && /^\{|=/.test(value)),
  json: (value) => typeof value === "string" || typeof value === "object",
};

const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
const isChoice = (value: unknown, choice: unknown): boolean =>
  String(choice) === String(value) || (typeof value === "boolean" && tryBoolean(String(choice)) === value);

function relationFaults(spec: Spec, given: Spec, prefix: string): string[] {
  const count = (names: unknown): number => listOf(names).filter((name) => given[String(name)] !== undefined).length;
  const broken = (key: string, isBroken: (names: unknown[]) => boolean): string[] =>
    listOf(spec[key])
      .map(listOf)
      .filter(isBroken)
      .map((names) => `${prefix}${key} is not met: ${names.flat().join(", ")}`);
  return [
    ...broken("mutually_exclusive", (names) => count(names) > 1),
    ...broken("required_together", (names) => count(names) > 0 && count(names) < names.length),
    ...broken("required_one_of", (names) => count(names) === 0),
    ...broken(
      "required_if",
      ([name, value, names, isAny]) =>
        given[String(name)] === value && count(names) < (isAny ? 1 : listOf(names).length),
    ),
    ...Object.entries(isPlainObject(spec.required_by) ? spec.required_by : {})
      .filter(([name, others]) => given[name] !== undefined && count([others].flat()) < [others].flat().length)
      .map(([name, others]) => `${prefix}${name} needs ${others}`),
  ];
}

function faultsOf(options: Spec, given: Spec, prefix = ""): string[] {
  const specs = Object.entries(options).map(([name, spec]) => [name, isPlainObject(spec) ? spec : {}] as const);
  const known = specs.flatMap(([name, spec]) => [name, ...listOf(spec.aliases)]);
  const unknown = Object.keys(given).filter((name) => !known.includes(name));
  const faults = specs.flatMap(([name, spec]): string[] => {
    const value = [name, ...listOf(spec.aliases)].map((each) => given[String(each)]).find((each) => each !== undefined);
    const { type = "str", elements, choices } = spec;
    if (value === undefined) return spec.required ? [`missing required arguments: ${prefix}${name}`] : [];
    if (value === null && (!spec.required || type === "raw" || type === "str")) return [];
    if (value === null || FITS[String(type)]?.(value) === false)
      return [`${prefix}${name} cannot be converted to ${type}`];
    const items = type !== "list" ? [value] : typeof value === "string" ? value.split(",") : [value].flat();
    if (type === "list" && items.some((item) => FITS[String(elements)]?.(item) === false))
      return [`the items of ${prefix}${name} cannot be converted to ${elements}`];
    if (Array.isArray(choices) && !items.every((item) => choices.some((choice) => isChoice(item, choice)))) {
      return [`value of ${prefix}${name} must be one of: ${choices.join(", ")}`];
    }
    const inner = spec.options;
    const within = `${prefix}${name}.`;
    return isPlainObject(inner)
      ? items
          .filter(isPlainObject)
          .flatMap((item) => [...faultsOf(inner, item, within), ...relationFaults(spec, item, within)])
      : [];
  });
  return [...faults, ...unknown.map((name) => `${prefix}${name} is not a supported parameter`)];
}

export default defineModule({
  args: p.object({ argument_spec: p.mapping, provided_arguments: p.fallback(p.mapping, {}) }),
  run({ args: { argument_spec: options, provided_arguments: provided }, task }) {
    const fromVariables = Object.keys(options).map((name) => [name, task.variable(name)] as const);
    const errors = faultsOf(options, {
      ...Object.fromEntries(fromVariables.filter(([, value]) => value !== undefined)),
      ...provided,
    });
    if (errors.length > 0) fail(`Validation of arguments failed:\n${errors.join("\n")}`, { argument_errors: errors });
    return { msg: "The arg spec validation passed" };
  },
});
