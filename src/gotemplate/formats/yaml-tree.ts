import { EVENT_ID, type Event, getScalarValue, SCALAR_STYLE } from "js-yaml";
import { SpecwaveError } from "../../core/errors.ts";
import type { Span } from "../../core/secret.ts";
import { readEvents } from "../../core/yaml/events.ts";
import { Source } from "../../core/yaml/source.ts";

/** Text that does not parse. `reason` may quote the text, so a caller with a secret shows only `line`. */
export class FormatError extends Error {
  constructor(
    readonly reason: string,
    readonly line?: number,
    readonly hint?: string,
  ) {
    super(line === undefined ? reason : `line ${line}: ${reason}`);
  }
}

export interface YamlScalar {
  readonly kind: "scalar";
  readonly line: number;
  /** The line of its last character. */
  readonly lastLine: number;
  /** Its place in the text. Where the text had to be mended to parse, this is all of the text. */
  readonly span: Span;
  /** What follows a `#` after it on that line. */
  readonly comment?: string;
  readonly text: string;
  readonly plain: boolean;
  /** As written, with YAML's own tags in their short form: `!!str`. */
  readonly tag: string;
}
export interface YamlList {
  readonly kind: "list";
  readonly line: number;
  readonly items: YamlNode[];
}
export interface YamlMap {
  readonly kind: "map";
  readonly line: number;
  readonly entries: [key: YamlNode, value: YamlNode][];
}
export type YamlNode = YamlScalar | YamlList | YamlMap;

const MOST_ALIASED_NODES = 1_000_000;
const TRAILING_COMMENT = /(?<!\n)["']?:?[ \t]+#(.*)/y;

/** A text's documents with aliases followed and nothing else decided: each Go library types scalars its own way. */
export function parseYamlTree(text: string): YamlNode[] {
  try {
    const original = new Source(text.replace(/^\uFEFF/, ""), "");
    const { events, source } = readEvents(original);
    const shift = text.length - original.text.length;
    const spanOf = (start: number, end: number): Span =>
      source === original ? [start + shift, end + shift] : [0, text.length];
    return new TreeBuilder(source.text, events, spanOf).documents();
  } catch (error) {
    const [problem] = error instanceof SpecwaveError ? error.problems : [];
    throw problem ? new FormatError(problem.message, problem.at?.line, problem.hint) : error;
  }
}

export function isMergeKey(node: YamlNode): boolean {
  return node.kind === "scalar" && node.text === "<<" && (node.tag === "" ? node.plain : node.tag === "!!merge");
}

/** The maps that a `<<` key brings in. The first has precedence. */
export function mergedMaps(node: YamlNode): YamlMap[] {
  return (node.kind === "list" ? node.items : [node]).map((each) => {
    if (each.kind !== "map") throw new FormatError("`<<` needs a map or a list of maps", each.line);
    return each;
  });
}

class TreeBuilder {
  private next = 0;
  private line = 1;
  private counted = 0;
  private nodes = 0;
  private aliased = 0;
  private readonly anchors = new Map<string, { node: YamlNode; size: number }>();

  constructor(
    private readonly text: string,
    private readonly events: readonly Event[],
    private readonly spanOf: (start: number, end: number) => Span,
  ) {}

  documents(): YamlNode[] {
    const documents: YamlNode[] = [];
    while (this.events[this.next++]?.type === EVENT_ID.DOCUMENT) documents.push(...this.children());
    return documents;
  }

  private children(): YamlNode[] {
    const children: YamlNode[] = [];
    for (let node = this.node(); node; node = this.node()) children.push(node);
    return children;
  }

  private node(): YamlNode | undefined {
    const event = this.events[this.next++];
    if (!event || event.type === EVENT_ID.POP || event.type === EVENT_ID.DOCUMENT) return undefined;
    const anchor = event.anchorStart < 0 ? undefined : this.text.slice(event.anchorStart, event.anchorEnd);
    if (event.type === EVENT_ID.ALIAS) return this.follow(anchor ?? "", this.lineAt(event.anchorStart));
    const before = this.nodes++;
    let node: YamlNode;
    if (event.type === EVENT_ID.SCALAR) {
      const tag = event.tagStart < 0 ? "" : this.text.slice(event.tagStart, event.tagEnd);
      node = {
        kind: "scalar",
        line: this.lineAt(event.valueStart),
        lastLine: this.lineAt(event.valueEnd - 1),
        span: this.spanOf(event.valueStart, event.valueEnd),
        comment: this.commentAt(event.valueEnd),
        text: getScalarValue(this.text, event),
        plain: event.style === SCALAR_STYLE.PLAIN,
        tag: tag.replace(/^!<tag:yaml\.org,2002:(.*)>$/, "!!$1"),
      };
    } else {
      const line = this.lineAt(event.start);
      const items = this.children();
      node =
        event.type === EVENT_ID.SEQUENCE ? { kind: "list", line, items } : { kind: "map", line, entries: pairs(items) };
    }
    if (anchor !== undefined) this.anchors.set(anchor, { node, size: this.nodes - before });
    return node;
  }

  private follow(name: string, line: number): YamlNode {
    const anchor = this.anchors.get(name);
    if (!anchor) throw new FormatError(`unknown anchor "${name}"`, line);
    this.nodes += anchor.size;
    this.aliased += anchor.size;
    if (this.aliased > MOST_ALIASED_NODES) {
      throw new FormatError(`aliases expand to more than ${MOST_ALIASED_NODES} values`, line);
    }
    return anchor.node;
  }

  private commentAt(offset: number): string | undefined {
    TRAILING_COMMENT.lastIndex = offset;
    return offset > 0 ? TRAILING_COMMENT.exec(this.text)?.[1] : undefined;
  }

  /** Events come in the order of the text, so each line break is counted once. */
  private lineAt(offset: number): number {
    for (; this.counted < offset; this.counted++) if (this.text[this.counted] === "\n") this.line++;
    return this.line;
  }
}

function pairs(items: readonly YamlNode[]): [YamlNode, YamlNode][] {
  const entries: [YamlNode, YamlNode][] = [];
  let key: YamlNode | undefined;
  for (const item of items) {
    if (key) entries.push([key, item]);
    key = key ? undefined : item;
  }
  return entries;
}
