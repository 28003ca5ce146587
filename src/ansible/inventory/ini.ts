import { type Data, type DataMap, DataTuple, type EntryOrigin, setOrigins } from "../../core/data.ts";
import { Gatherer, type Origin, type Problem, SpecwaveError, throwIfAny } from "../../core/errors.ts";
import { didYouMean, nearest } from "../../core/suggest.ts";
import { trySplitWords } from "../../core/words.ts";
import { tryParseLiteral } from "../python-literal.ts";
import { expandHosts } from "./address.ts";
import type { Group, HostTree } from "./tree.ts";

// Python's idea of line breaks and of white space. A byte-order mark is neither.
// biome-ignore lint/suspicious/noControlCharactersInRegex: these are the separators that Python knows.
const LINE_BREAK = /\r\n|[\n\v\f\r\x1c-\x1e\x85\u2028\u2029]/;
const BLANK = /[^\S\ufeff]/;
const SECTION = /^\[([^:\]\s]+)(?::(\w+))?\]\s*(?:#.*)?$/;
const GROUP_NAME = /^([^:\]\s]+)\s*(?:#.*)?$/;
const SECTION_KINDS = ["hosts", "children", "vars"];

/** A group that is used before the section that defines it. */
interface Undeclared {
  readonly at: Origin;
  /** Empty when only a `:vars` section named it. */
  readonly parents: Group[];
}

/** Adds an INI inventory to `tree`. `tuples: false` reads `1,2` as a list, as Ansible does from 2.19. */
export function readIni(tree: HostTree, text: string, options: { file: string; tuples: boolean }): void {
  new IniReader(tree, options.file, options.tuples).read(text);
}

function strip(text: string): string {
  let [start, end] = [0, text.length];
  while (start < end && BLANK.test(text.charAt(start))) start++;
  while (end > start && BLANK.test(text.charAt(end - 1))) end--;
  return text.slice(start, end);
}

/** Gathers assignments into maps with origins. A name set twice starts a new map, so that both stay on record. */
class Assignments {
  readonly maps: DataMap[] = [];
  private origins = new Map<Data, EntryOrigin>();

  add(name: string, value: Data, at: Origin): void {
    let map = this.maps.at(-1);
    if (!map || map.has(name)) {
      const origins = new Map<Data, EntryOrigin>();
      map = new Map();
      setOrigins(map, (key) => origins.get(key));
      this.maps.push(map);
      this.origins = origins;
    }
    map.set(name, value);
    this.origins.set(name, { key: at, value: at });
  }
}

class IniReader {
  private readonly undeclared = new Map<string, Undeclared>();
  private readonly sections: { readonly group: Group; readonly variables: Assignments }[] = [];
  private readonly gatherer = new Gatherer();
  private group: Group;
  /** `undefined` below a broken header, where lines are skipped. */
  private kind: string | undefined = "hosts";

  constructor(
    private readonly tree: HostTree,
    private readonly file: string,
    private readonly tuples: boolean,
  ) {
    this.group = tree.ungrouped;
  }

  read(text: string): void {
    for (const [index, written] of text.split(LINE_BREAK).entries()) {
      const line = strip(written);
      if (line === "" || line.startsWith("#") || line.startsWith(";")) continue;
      this.gatherer.attempt(() => this.readLine(line, { file: this.file, line: index + 1 }));
    }
    for (const { group, variables } of this.sections) {
      for (const map of variables.maps) this.gatherer.attempt(() => this.tree.setGroupVariables(group, map));
    }
    this.gatherer.throwIfAny();
    throwIfAny([...this.undeclared].map(([name, { at }]) => this.undefinedGroup(name, at)));
  }

  private undefinedGroup(name: string, at: Origin): Problem {
    const defined = [...this.tree.groups.keys()].filter((each) => !this.undeclared.has(each));
    const meant = nearest(name, defined);
    const hint = meant ? `did you mean "${meant}"?` : `add a [${name}] section, even an empty one`;
    return { at, message: `the group "${name}" is not defined`, hint };
  }

  private readLine(line: string, at: Origin): void {
    const header = SECTION.exec(line);
    if (header) this.startSection(header[1] ?? "", header[2] ?? "hosts", at);
    else if (line.startsWith("\ufeff[")) {
      this.kind = undefined;
      throw new SpecwaveError({
        at,
        message: "Ansible cannot read a section after a byte-order mark",
        hint: "save the file as UTF-8 without a BOM",
      });
    } else if (line.startsWith("\ufeff") && !(at.line === 1 && line.startsWith("\ufeff#"))) {
      // Before a comment that opens the file, it only adds a host that is in no group.
      const message = "this line starts with an invisible byte-order mark, which Ansible takes as a part of a name";
      throw new SpecwaveError({ at, message, hint: "save the file as UTF-8 without a BOM" });
    } else if (line.startsWith("[") && line.endsWith("]")) {
      this.kind = undefined;
      throw new SpecwaveError({
        at,
        message: "invalid section header",
        hint: "write [group], [group:vars] or [group:children], without spaces",
      });
    } else if (this.kind === "hosts") this.readHost(line, at);
    else if (this.kind === "vars") this.readVariable(line, at);
    else if (this.kind === "children") this.readChild(line, at);
  }

  private startSection(written: string, kind: string, at: Origin): void {
    this.kind = SECTION_KINDS.includes(kind) ? kind : undefined;
    if (!this.kind)
      throw new SpecwaveError({
        at,
        message: `unknown kind of section "${kind}"`,
        hint: didYouMean(kind, SECTION_KINDS),
      });
    const name = this.tree.groupName(written);
    if (kind === "vars" && !this.tree.groups.has(name) && !this.undeclared.has(name)) {
      this.undeclared.set(name, { at, parents: [] });
    }
    this.group = this.tree.addGroup(name);
    if (kind === "vars") {
      this.sections.push({ group: this.group, variables: new Assignments() });
      return;
    }
    const waiting = this.undeclared.get(name);
    this.undeclared.delete(name);
    for (const parent of waiting?.parents ?? []) this.tree.addChild(parent, this.group, waiting?.at);
  }

  private readChild(line: string, at: Origin): void {
    const written = GROUP_NAME.exec(line)?.[1];
    if (written === undefined)
      throw new SpecwaveError({
        at,
        message: "expected a group's name",
        hint: "a :children section lists one group a line",
      });
    const name = this.tree.groupName(written);
    const child = this.tree.groups.get(name);
    if (child) this.tree.addChild(this.group, child, at);
    else {
      const waiting = this.undeclared.get(name) ?? { at, parents: [] };
      waiting.parents.push(this.group);
      this.undeclared.set(name, waiting);
    }
  }

  private readVariable(line: string, at: Origin): void {
    const equals = line.indexOf("=");
    if (equals < 0)
      throw new SpecwaveError({
        at,
        message: "expected name=value",
        hint: "a :vars section holds one variable a line",
      });
    this.sections.at(-1)?.variables.add(strip(line.slice(0, equals)), this.value(strip(line.slice(equals + 1))), at);
  }

  private readHost(line: string, at: Origin): void {
    const [pattern, ...words] = trySplitWords(line, { comments: true }) ?? [];
    if (pattern === undefined) {
      const message = "a quote is never closed, or the line ends in a backslash";
      throw new SpecwaveError({ at, message, hint: "a host and its variables go on one line" });
    }
    if (pattern === "---" || strip(pattern).endsWith(":")) {
      throw new SpecwaveError({ at, message: "this is not a host", hint: "if the file is YAML, name it .yml" });
    }
    const variables = new Assignments();
    for (const word of words) {
      const equals = word.indexOf("=");
      if (equals < 0)
        throw new SpecwaveError({
          at,
          message: "expected name=value after the host",
          hint: "quote a value that holds spaces",
        });
      variables.add(word.slice(0, equals), this.value(word.slice(equals + 1)), at);
    }
    const { names, port } = expandHosts(pattern, at);
    for (const name of names) {
      const host = this.tree.addHost(name, this.group, port, at);
      for (const map of variables.maps) this.tree.setHostVariables(host, map);
    }
  }

  private value(text: string): Data {
    const literal = tryParseLiteral(text);
    if (literal === undefined) return text;
    if (literal instanceof Uint8Array) return Buffer.from(literal).toString();
    return this.tuples ? literal : withoutTuples(literal);
  }
}

function withoutTuples(data: Data): Data {
  if (data instanceof Uint8Array) return Buffer.from(data).toString();
  if (data instanceof DataTuple) return data.items.map(withoutTuples);
  if (data instanceof Map) return new Map([...data].map(([key, value]) => [key, withoutTuples(value)]));
  return Array.isArray(data) ? data.map(withoutTuples) : data;
}
