import { SpecwaveError } from "../core/errors.ts";
import type { Labels } from "../model/unit.ts";
import { isLabelKey, isLabelValue, LABEL_RULE } from "./labels.ts";

export interface Requirement {
  readonly key: string;
  readonly operator: "In" | "NotIn" | "Exists" | "DoesNotExist" | "Gt" | "Lt";
  readonly values: readonly string[];
}

/** Every requirement must hold. */
export type Selector = readonly Requirement[];

const WORD = String.raw`[^\s=!<>(),]`;
const PRESENCE = new RegExp(String.raw`^(!?)\s*(${WORD}+)$`);
const COMPARISON = new RegExp(String.raw`^(${WORD}+)\s*(==|=|!=|>|<)\s*(${WORD}*)$`);
const MEMBERSHIP = new RegExp(String.raw`^(${WORD}+)\s+(in|notin)\s*\(([^()]*)\)$`);
const OPERATORS: Readonly<Record<string, Requirement["operator"]>> = {
  "!=": "NotIn",
  notin: "NotIn",
  ">": "Gt",
  "<": "Lt",
};
const INTEGER = /^[+-]?\d+$/;

function tryParseRequirement(text: string): Requirement | undefined {
  const [, not, name] = PRESENCE.exec(text) ?? [];
  if (name !== undefined) return { key: name, operator: not ? "DoesNotExist" : "Exists", values: [] };
  const [, key, operator = "", values = ""] = COMPARISON.exec(text) ?? MEMBERSHIP.exec(text) ?? [];
  if (key === undefined) return undefined;
  return { key, operator: OPERATORS[operator] ?? "In", values: values.split(",").map((value) => value.trim()) };
}

/** Parses a Kubernetes label selector. */
export function parseSelector(text: string): Selector {
  const fail = (cause: string, hint: string): never => {
    throw new SpecwaveError({ message: `bad selector "${text}": ${cause}`, hint });
  };
  // A comma inside parentheses separates values, not requirements.
  return text.split(/,(?![^()]*\))/).map((part) => {
    const requirement =
      tryParseRequirement(part.trim()) ??
      fail(
        part.trim() ? `cannot read "${part.trim()}"` : "a requirement is empty",
        "write key=value, key!=value, key in (a,b), key notin (a,b), key or !key, with commas between them",
      );
    const { key, operator, values } = requirement;
    if (!isLabelKey(key)) fail(`"${key}" is not a label key`, LABEL_RULE);
    for (const value of values) {
      if (!isLabelValue(value)) fail(`"${value}" is not a label value`, LABEL_RULE);
      if ((operator === "Gt" || operator === "Lt") && !INTEGER.test(value))
        fail("< and > take a whole number", `write ${key}>1`);
    }
    return requirement;
  });
}

function holds({ key, operator, values }: Requirement, labels: Labels): boolean {
  const value = Object.hasOwn(labels, key) ? labels[key] : undefined;
  if (value === undefined) return operator === "NotIn" || operator === "DoesNotExist";
  switch (operator) {
    case "In":
      return values.includes(value);
    case "NotIn":
      return !values.includes(value);
    case "Gt":
      return INTEGER.test(value) && Number(value) > Number(values[0]);
    case "Lt":
      return INTEGER.test(value) && Number(value) < Number(values[0]);
    default:
      return operator === "Exists";
  }
}

export const matches = (selector: Selector, labels: Labels): boolean => selector.every((each) => holds(each, labels));

function formatRequirement({ key, operator, values }: Requirement): string {
  const single = values.length === 1;
  const forms = {
    In: single ? `${key}=${values}` : `${key} in (${values})`,
    NotIn: single ? `${key}!=${values}` : `${key} notin (${values})`,
    Exists: key,
    DoesNotExist: `!${key}`,
    Gt: `${key}>${values}`,
    Lt: `${key}<${values}`,
  };
  return forms[operator];
}

export const formatSelector = (selector: Selector): string => selector.map(formatRequirement).join(",");
