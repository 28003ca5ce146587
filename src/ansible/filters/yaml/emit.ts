import { analyzeScalar } from "./analyze.ts";
import { type Layout, Writer } from "./writer.ts";

export type ScalarStyle = "plain" | "'" | '"' | "|" | ">";

interface BaseNode {
  /** In short form, such as `!!int`. */
  readonly tag: string;
  /** Set on a node that appears more than once; all but its first appearance are aliases. */
  anchor?: string;
}

export interface ScalarNode extends BaseNode {
  readonly kind: "scalar";
  readonly text: string;
  readonly style: ScalarStyle;
  /** Written plain, the text reads back with this tag. */
  readonly plainKeepsTag: boolean;
}

export interface SequenceNode extends BaseNode {
  readonly kind: "sequence";
  readonly items: YamlNode[];
  flow: boolean;
}

export interface MappingNode extends BaseNode {
  readonly kind: "mapping";
  readonly items: [key: YamlNode, value: YamlNode][];
  flow: boolean;
}

export type YamlNode = ScalarNode | SequenceNode | MappingNode;

export interface EmitOptions extends Partial<Layout> {
  /** For a `%YAML` directive. */
  readonly version?: string;
  readonly canonical?: boolean;
  readonly explicitStart?: boolean;
  readonly explicitEnd?: boolean;
}

type Place = "item" | "simple key" | "mapping entry";

const MAX_SIMPLE_KEY_BYTES = 128;

/** One document, byte for byte as libyaml writes it. */
export function emitYaml(root: YamlNode, options: EmitOptions): string {
  return new Emitter(options).document(root);
}

/** libyaml falls back to its defaults for an indent or a width that it finds unreasonable. */
function layoutOf({ indent = 2, width = 80, lineBreak = "\n", allowUnicode = true }: EmitOptions): Layout {
  const step = indent < 2 || indent > 9 ? 2 : indent;
  const limit = width < 0 ? Number.POSITIVE_INFINITY : width;
  return { indent: step, width: limit <= step * 2 ? 80 : limit, lineBreak, allowUnicode };
}

class Emitter {
  private readonly layout: Layout;
  private readonly out: Writer;
  private readonly written = new Set<YamlNode>();
  private inFlow = false;

  constructor(private readonly options: EmitOptions) {
    this.layout = layoutOf(options);
    this.out = new Writer(this.layout);
  }

  document(root: YamlNode): string {
    const { out, options } = this;
    if (options.version) {
      out.word(`%YAML ${options.version}`);
      out.startLine();
    }
    if (options.explicitStart || options.canonical || options.version) out.word("---");
    if (options.canonical) out.startLine();
    this.node(root, "item");
    out.startLine();
    if (options.explicitEnd || out.openEnded) {
      out.word("...");
      out.startLine();
    }
    return out.text;
  }

  private node(node: YamlNode, place: Place): void {
    if (this.written.has(node)) this.out.word(`*${node.anchor}`);
    else this.content(node, place);
  }

  private content(node: YamlNode, place: Place): void {
    const { out, inFlow } = this;
    if (node.anchor) {
      out.word(`&${node.anchor}`);
      this.written.add(node);
    }
    if (this.needsTag(node)) out.word(node.tag);
    const outer = out.indent;
    const isBlock = node.kind !== "scalar" && !node.flow && !inFlow && !this.options.canonical && node.items.length > 0;
    if (!isBlock) out.indent = Math.max(outer, 0) + this.layout.indent;
    else if (outer < 0) out.indent = 0;
    // A list that is a mapping's value starts at its key's column.
    else if (node.kind === "mapping" || place === "item" || out.inIndentation) out.indent += this.layout.indent;

    if (node.kind === "scalar") this.scalar(node, place === "simple key");
    else if (!isBlock) this.flowCollection(node, outer);
    else if (node.kind === "sequence") this.blockSequence(node);
    else this.blockMapping(node);
    out.indent = outer;
  }

  private needsTag(node: YamlNode): boolean {
    if (this.options.canonical) return true;
    if (node.kind === "scalar") return !node.plainKeepsTag && node.tag !== "!!str";
    return node.tag !== "!!seq" && node.tag !== "!!map";
  }

  private scalar(node: ScalarNode, isKey: boolean): void {
    const { out } = this;
    const style = this.styleOf(node, isKey);
    if (style !== "plain" && node.tag !== "!!str" && !this.needsTag(node)) out.word("!");
    if (style === "plain") out.plain(node.text, !isKey);
    else if (style === "'") out.singleQuoted(node.text, !isKey);
    else if (style === '"') out.doubleQuoted(node.text, !isKey);
    else out.block(node.text, style);
  }

  private styleOf(node: ScalarNode, isKey: boolean): ScalarStyle {
    if (this.options.canonical || node.style === '"') return '"';
    const shape = analyzeScalar(node.text, this.layout.allowUnicode);
    if (node.style === "|" || node.style === ">") return shape.block && !this.inFlow && !isKey ? node.style : '"';
    const mayBePlain = node.style === "plain" && (this.inFlow ? shape.plainInFlow : shape.plainInBlock);
    if (mayBePlain && (node.plainKeepsTag || this.needsTag(node))) return "plain";
    return shape.singleQuoted ? "'" : '"';
  }

  private isSimpleKey(key: YamlNode): boolean {
    if (this.written.has(key)) return true;
    const prefix = (key.anchor ?? "") + (this.needsTag(key) ? key.tag : "");
    if (key.kind !== "scalar") return key.items.length === 0;
    const isShort = Buffer.byteLength(prefix + key.text) <= MAX_SIMPLE_KEY_BYTES;
    return isShort && !analyzeScalar(key.text, true).multiline;
  }

  private blockSequence({ items }: SequenceNode): void {
    for (const item of items) {
      this.out.startLine();
      this.out.entryMark("-");
      this.node(item, "item");
    }
  }

  private blockMapping({ items }: MappingNode): void {
    const { out } = this;
    for (const [key, value] of items) {
      out.startLine();
      if (this.isSimpleKey(key)) this.simpleKey(key);
      else {
        out.entryMark("?");
        this.node(key, "mapping entry");
        out.startLine();
        out.entryMark(":");
      }
      this.node(value, "mapping entry");
    }
  }

  private simpleKey(key: YamlNode): void {
    const isAlias = this.written.has(key);
    this.node(key, "simple key");
    this.out.attach(isAlias ? " :" : ":");
  }

  private flowCollection(node: SequenceNode | MappingNode, outerIndent: number): void {
    const { out, inFlow } = this;
    out.openBracket(node.kind === "sequence" ? "[" : "{");
    this.inFlow = true;
    for (const [index, item] of node.items.entries()) {
      if (index > 0) out.attach(",");
      this.breakInFlow();
      if (Array.isArray(item)) this.flowPair(...item);
      else this.node(item, "item");
    }
    this.inFlow = inFlow;
    out.indent = outerIndent;
    if (this.options.canonical && node.items.length > 0) {
      out.attach(",");
      out.startLine();
    }
    out.attach(node.kind === "sequence" ? "]" : "}");
  }

  private flowPair(key: YamlNode, value: YamlNode): void {
    if (!this.options.canonical && this.isSimpleKey(key)) this.simpleKey(key);
    else {
      this.out.word("?");
      this.node(key, "mapping entry");
      this.breakInFlow();
      this.out.word(":");
    }
    this.node(value, "mapping entry");
  }

  private breakInFlow(): void {
    if (this.options.canonical || this.out.pastWidth) this.out.startLine();
  }
}
