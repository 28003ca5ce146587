// The validator quotes values, parts of them and keys, in more forms than can be listed. So only what is known to come
// from the schema or from the validator itself is kept.
import { MASK } from "../../core/secret.ts";
import { madeOfWordsIn, WORD } from "./words.ts";

const HEADING = "values don't meet the specifications of the schema";
const FINDING = /^(\s*- at )'(.*?)'(?=: |$)(?:: (.*))?$/;
/** Each quotes a value between its two groups, and perhaps after them. */
const QUOTING = [
  /^(\w+: got ).*(, want [\d,. ×⁰¹²³⁴⁵⁶⁷⁸⁹⁻-]+)$/,
  /^()'.*'( does not match pattern '.*')$/,
  /^()'.*?'( is not valid '?[\w-]+'?).*$/,
];

const isValidatorWord = madeOfWordsIn(() => [
  `${HEADING} s in the following chart got want or missing property properties additional not allowed value must be`,
  "one of null boolean integer number string array object validation failed allOf anyOf oneOf none matched subschemas",
  "false invalid propertyName required if exists items at and are equal item no match contains does pattern is valid",
  "minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength minItems maxItems",
  "minProperties maxProperties",
]);

export const isSchemaError = (output: string): boolean => output.startsWith(HEADING);

/** Helm's report of values that do not fit a schema, without anything that may be a part of a secret. */
export function maskSchemaError(output: string, isPublic: (word: string) => boolean): string {
  const maskWords = (text: string): string =>
    text
      .replace(WORD, (word) => (isPublic(word) || isValidatorWord(word) ? word : "\0"))
      .replace(/\S*\0[^\s',]*/g, MASK);
  const maskStep = (step: string): string => (step === "" || /^\d{1,3}$/.test(step) || isPublic(step) ? step : MASK);
  const maskMessage = (message: string): string => {
    const [, before, after = ""] = QUOTING.map((form) => form.exec(message)).find(Boolean) ?? [];
    if (before === undefined) return maskWords(message);
    return before + MASK + (before ? after : maskWords(after));
  };
  const lines = output.split("\n").map((line) => {
    const [, start, path = "", message] = FINDING.exec(line) ?? [];
    if (start === undefined) return maskWords(line);
    return `${start}'${path.split("/").map(maskStep).join("/")}'${message ? `: ${maskMessage(message)}` : ""}`;
  });
  return lines.join("\n");
}
