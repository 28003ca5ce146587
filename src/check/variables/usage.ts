import { readSource } from "../../ansible/data-file.ts";
import type { Path } from "../../core/secret.ts";
import { mapStrings } from "../../core/yaml/tags.ts";
import type { OpenServices } from "../../specs/build/open.ts";
import { surveyServices } from "../survey.ts";

/** Stands for a reader that is no service: a templated vars file. */
const OTHER = "";

const keyOf = (path: Path): string => path.join("\0");
const prefixesOf = (path: Path): string[] => path.map((_, index) => keyOf(path.slice(0, index + 1)));

/** The dotted names inside a template's tags. */
function namesIn(template: string): string[][] {
  const tags = template.match(/\{[{%].*?[%}]\}/gs) ?? [];
  return tags.flatMap((tag) => tag.match(/[A-Za-z_]\w*(?:\.\w+)*/g) ?? []).map((name) => name.split("."));
}

function add(readers: Map<string, Set<string>>, key: string, reader: string): void {
  readers.set(key, (readers.get(key) ?? new Set<string>()).add(reader));
}

/** Which services read which variables, over one stack or several. */
export class Usage {
  /** The services that do not render, whose reads are known only in part. */
  readonly incomplete = new Set<string>();
  /** Who takes the value at a path whole. */
  private readonly whole = new Map<string, Set<string>>();
  /** Who reads the value at a path, or anything inside it. */
  private readonly within = new Map<string, Set<string>>();
  private readonly named = new Set<string>();

  async addStack(services: OpenServices): Promise<void> {
    const { root, settings, specs, keyring } = services.catalog;
    const texts = new Set<string>();
    for await (const { spec, traces, problems } of surveyServices(services)) {
      if (problems.length > 0) this.incomplete.add(spec.name);
      for (const trace of traces.values()) {
        // `hostvars` holds nothing from the vars files.
        for (const { path, host } of trace.allReads) if (host === undefined) this.addRead(path, spec.name);
        for (const { text } of trace.templates) texts.add(text);
      }
    }
    for (const { data } of specs) {
      const files = data.get("files");
      mapStrings([data, files instanceof Map ? [...files.keys()] : []], (text) => texts.add(text) && text);
    }
    for (const key of [...texts].flatMap(namesIn).flatMap(prefixesOf)) this.named.add(key);

    // A templated file is rendered before any service, out of the traces' sight.
    for (const entry of [settings.vars ?? []].flat()) {
      if (typeof entry === "string" || !("src" in entry) || !entry.template) continue;
      for (const path of namesIn(readSource(root, entry.src, { keyring }).text)) this.addRead(path, OTHER);
    }
  }

  /** Nothing reads it, nor names it in a branch that no host takes today. Ansible's own settings count as read. */
  isUnread(path: Path): boolean {
    return this.readersOf(path).size === 0 && !this.named.has(keyOf(path)) && !String(path[0]).startsWith("ansible_");
  }

  /** The service that reads it, if exactly one does. */
  onlyReaderOf(path: Path): string | undefined {
    const [first, second] = this.readersOf(path);
    return second === undefined && first !== OTHER ? first : undefined;
  }

  private readersOf(path: Path): Set<string> {
    const sets = [this.within.get(keyOf(path)), ...prefixesOf(path).map((key) => this.whole.get(key))];
    return new Set(sets.flatMap((readers) => [...(readers ?? [])]));
  }

  private addRead(path: Path, reader: string): void {
    if (this.whole.get(keyOf(path))?.has(reader)) return;
    add(this.whole, keyOf(path), reader);
    for (const key of prefixesOf(path)) add(this.within, key, reader);
  }
}
