// Values that a stack writes in place, as the text of a values file. From there on they are one source among the others.

import type { Data } from "../../core/data.ts";
import { isPlainObject } from "../../core/data.ts";
import { concatText, type Json, joinText, type MarkedText, type Path, secretText } from "../../core/secret.ts";
import { yamlScalar } from "../../core/yaml/quote.ts";
import { toMarkedJson } from "./sets.ts";

export function inlineValuesText(values: Data): MarkedText {
  const { json, secrets } = toMarkedJson(values);
  const hidden = new Set(secrets.map((path) => JSON.stringify(path)));

  function write(node: Json, path: Path, isInSecret: boolean): MarkedText {
    const isHidden = isInSecret || hidden.has(JSON.stringify(path));
    if (!Array.isArray(node) && !isPlainObject(node))
      return isHidden ? secretText(yamlScalar(node)) : concatText([yamlScalar(node)]);
    const indent = `\n${"  ".repeat(path.length)}`;
    const items = Array.isArray(node)
      ? node.map((item, index) => write(item, [...path, index], isHidden))
      : Object.entries(node).map(([key, item]) =>
          concatText([`${yamlScalar(key)}: `, write(item, [...path, key], isHidden)]),
        );
    const [open, close] = Array.isArray(node) ? ["[", "]"] : ["{", "}"];
    return concatText([open, `${indent}  `, joinText(items, `,${indent}  `), indent, close]);
  }
  return concatText([write(json, [], false), "\n"]);
}
