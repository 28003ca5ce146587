import { str } from "../../jinja/values/print.ts";
import { Undefined, type Value } from "../../jinja/values/value.ts";
import { environmentVariable } from "../environment.ts";
import { regexOf } from "../filters/regex.ts";
import type { Lookup, LookupTable } from "../lookup.ts";
import { textTerms } from "./terms.ts";

const vars: Lookup = (context, terms, options) =>
  textTerms(terms).map((name): Value => {
    const value = context.variable(name);
    // In 2.16 the default also stands in for a variable whose value needs an undefined one.
    if (value !== undefined && !(value instanceof Undefined && context.release === "2.16")) return value;
    return options.get("default") ?? value ?? new Undefined(`there is no variable named '${name}'`);
  });

const varnames: Lookup = (context, terms) =>
  terms.flatMap((pattern) => {
    const regex = regexOf(pattern, context.release);
    return context.variableNames().filter((name) => regex.search(name));
  });

const env: Lookup = (_, terms, options) =>
  textTerms(terms).map((term) => environmentVariable(term.trim().replace(/\s.*/s, "")) ?? options.get("default") ?? "");

export const VARIABLE_LOOKUPS: LookupTable = {
  vars,
  varnames,
  env,
  inventory_hostnames: (context, terms) => context.matchHosts(terms.map(str).join(",")),
};
