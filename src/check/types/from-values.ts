// A chart's `values.yaml` as a shape, with its comments.
import { type Data, type DataMap, originOf, Timestamp } from "../../core/data.ts";
import { parseYaml } from "../../core/yaml/load.ts";
import { openMap, type Shape } from "./shape.ts";

const MOST_COMMENT_LINES = 20;

/** Each of these may be a number or text, so the default's own type says little. */
const NUMBER_OR_TEXT = /^(name|cpu|memory|storage|size|maxSurge|m(ax|in)(Una|A)vailable|\w*[pP]ort)$/;

/** The comment lines just above a key, or else the comment after it. */
function commentAt(lines: readonly string[], line: number | undefined): string | undefined {
  if (line === undefined) return undefined;
  const own = lines[line - 1] ?? "";
  const indent = own.search(/\S/);
  const above: string[] = [];
  // A comment that is indented further is an example for the key before.
  for (let index = line - 2; lines[index]?.search(/\S/) === indent && lines[index]?.[indent] === "#"; index--)
    above.unshift(lines[index] ?? "");
  const found = above.length > 0 ? above.slice(-MOST_COMMENT_LINES) : (/\s#\s[^"']*$/.exec(own) ?? []);
  const texts = found.map((text) => text.replace(/^\s*#+ ?(-- |@param \S+ )?/, "").trimEnd());
  return texts.join("\n").trim() || undefined;
}

export function shapeOfValues(text: string, file: string): Shape {
  const lines = text.split(/\r\n?|\n/);
  const field = (map: DataMap, key: Data): [string, Shape] => [
    String(key),
    { ...convert(map.get(key) ?? null, String(key)), comment: commentAt(lines, originOf(map, key)?.key.line) },
  ];

  function convert(data: Data, name: string): Shape {
    if (data instanceof Map)
      return data.size === 0 ? openMap() : { fields: new Map([...data.keys()].map((key) => field(data, key))) };
    if (Array.isArray(data)) return { items: {} };
    if (typeof data === "boolean") return { scalars: ["boolean"] };
    const isText = typeof data === "string" || data instanceof Timestamp;
    if (!isText && typeof data !== "number" && typeof data !== "bigint") return {};
    return { scalars: NUMBER_OR_TEXT.test(name) ? ["string", "number"] : [isText ? "string" : "number"] };
  }

  const data = parseYaml(text, { file });
  return data instanceof Map && data.size > 0 ? convert(data, "") : openMap();
}
