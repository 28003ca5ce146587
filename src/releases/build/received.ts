// Finds the values from the environment that a key such as `password` receives in a text.
import { type MarkedText, type Span, withSecrets } from "../../core/secret.ts";
import { followsSecretLabel, saysSecret } from "../../core/secret-names.ts";
import type { YamlMap, YamlNode, YamlScalar } from "../../gotemplate/formats/yaml-tree.ts";
import { documentsIn } from "./printed.ts";

const textOf = (node: YamlNode | undefined): string => (node?.kind === "scalar" ? node.text : "");

export const overlaps = ({ span: [start, end] }: YamlScalar, spans: readonly Span[]): boolean =>
  spans.some(([from, to]) => from < end && to > start);

/** In Kubernetes' `{ name: DB_PASSWORD, value: … }`, the name stands for the key. */
function namesOf(key: YamlNode, { entries }: YamlMap): string[] {
  const name = textOf(key);
  return name === "value" ? [textOf(entries.find(([other]) => textOf(other) === "name")?.[1])] : [name];
}

/** Each value in a document, with the names of the keys that lead to it. */
export function scalarsOf(
  node: YamlNode,
  names: readonly string[] = [],
): { scalar: YamlScalar; names: readonly string[] }[] {
  if (node.kind === "scalar") return [{ scalar: node, names }];
  if (node.kind === "list") return node.items.flatMap((item) => scalarsOf(item, names));
  return node.entries.flatMap(([key, value]) => scalarsOf(value, [...names, ...namesOf(key, node)]));
}

/**
 * The text with those of its `environment` parts secret that lie under such a key.
 * `keysOf` picks the keys that count from all that lead to a value.
 */
export function withReceivedSecrets(
  content: MarkedText,
  environment: readonly Span[],
  keysOf = (names: readonly string[]): readonly string[] => names,
): MarkedText {
  if (environment.length === 0) return content;
  const values = documentsIn(content.text).flatMap((document) => scalarsOf(document));
  const received = values
    .filter(({ names }) => keysOf(names).some(saysSecret))
    .flatMap(({ scalar: { span } }) =>
      environment.map(([from, to]): Span => [Math.max(from, span[0]), Math.min(to, span[1])]),
    )
    .filter(([start, end]) => start < end);
  // This finds them in a block of text too, and in a file that is not YAML.
  const labelled = environment.filter(([start]) => followsSecretLabel(content.text, start));
  return withSecrets(content, [...received, ...labelled]);
}
