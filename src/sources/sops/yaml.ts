import type { Collection, Entry, Tree } from "../../gotemplate/formats/yaml-emit.ts";
import { readScalar } from "../../gotemplate/formats/yaml-read.ts";
import {
  FormatError,
  parseYamlTree,
  type YamlList,
  type YamlMap,
  type YamlNode,
} from "../../gotemplate/formats/yaml-tree.ts";
import { decode, encode } from "../../gotemplate/go/bytes.ts";

/** The documents of a YAML or JSON file, each a map, with keys in their order and comments as entries. */
export function readYamlDocuments(bytes: string): Collection[] {
  const text = decode(bytes);
  const reader = new CommentedReader(text.split(/\r?\n/));
  return parseYamlTree(text).map((document) => {
    if (document.kind !== "map") throw new FormatError("expected a map", document.line);
    return reader.collection(document);
  });
}

/** Walks a tree down its text, picking up the comment lines between its values. */
class CommentedReader {
  /** How many lines have been passed. */
  private passed = 0;

  constructor(private readonly lines: readonly string[]) {}

  collection(node: YamlList | YamlMap): Collection {
    const pairs: (readonly [YamlNode | undefined, YamlNode])[] =
      node.kind === "map" ? node.entries : node.items.map((item) => [undefined, item]);
    const entries = pairs.flatMap(([key, value]) => this.entry(key, value));
    const column = this.lines[node.line - 1]?.search(node.kind === "map" ? /[^ -]/ : /[^ ]/) ?? 0;
    return { kind: node.kind, entries: pairs.length === 0 ? [] : [...entries, ...this.commentsFrom(column)] };
  }

  private entry(key: YamlNode | undefined, value: YamlNode): Entry[] {
    if (key && key.kind !== "scalar") throw new FormatError("a key cannot be a list or a map", key.line);
    const above = this.commentsFrom(0, (key ?? value).line - 1);
    const beside = [key, value].flatMap((node) =>
      node?.kind === "scalar" && node.comment !== undefined ? [{ comment: encode(node.comment), inline: true }] : [],
    );
    this.passed = Math.max(this.passed, key?.lastLine ?? 0);
    return [...above, ...beside, { key: key && encode(key.text), value: this.tree(value) }];
  }

  private tree(node: YamlNode): Tree {
    if (node.kind !== "scalar") return this.collection(node);
    this.passed = Math.max(this.passed, node.lastLine);
    return readScalar(node);
  }

  /** Passes lines up to the line `last` or, without one, for as long as they are comments at `column` or deeper. */
  private commentsFrom(column: number, last?: number): Entry[] {
    const comments: Entry[] = [];
    for (; this.passed < (last ?? this.lines.length); this.passed++) {
      const line = this.lines[this.passed] ?? "";
      const start = line.search(/\S/);
      if (line[start] === "#" && start >= column) comments.push({ comment: encode(line.slice(start + 1)) });
      else if (start >= 0 && last === undefined) break;
    }
    return comments;
  }
}
