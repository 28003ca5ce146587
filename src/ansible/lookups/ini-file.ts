import { fail } from "../../jinja/errors.ts";
import { checkTextSize } from "../../jinja/limits.ts";

export interface IniOptions {
  readonly caseSensitive: boolean;
  readonly allowBareKeys: boolean;
  /** Whether `%(key)s` stands for another value, and `%%` for `%`. */
  readonly interpolates: boolean;
}

/** Each key's lines; none for a bare key. */
type Section = Map<string, string[] | null>;

const MAX_INTERPOLATION_DEPTH = 10;

/** A file as Python's `configparser` reads it. Its errors give the line, never the text, which may be a secret. */
export class IniFile {
  private readonly defaults: Section = new Map();
  private readonly sections = new Map<string, Section>([["DEFAULT", this.defaults]]);

  constructor(
    text: string,
    private readonly options: IniOptions,
  ) {
    let section: Section | undefined;
    let open: { lines: string[] | null; indent: number } | undefined;
    for (const [index, written] of text
      .replace(/^\uFEFF/gm, "")
      .split("\n")
      .entries()) {
      const [line, indent] = [written.trim(), written.search(/\S/)];
      if (/^[#;]/.test(line)) continue;
      const header = /^\[(.+)\]/.exec(line)?.[1];
      if (line === "" || (open && indent > open.indent)) open?.lines?.push(line);
      else if (header !== undefined) [section, open] = [this.addSection(header, index + 1), undefined];
      else open = { lines: this.addEntry(section, line, index + 1), indent };
    }
  }

  private addSection(name: string, number: number): Section {
    if (name === "DEFAULT") return this.defaults;
    if (this.sections.has(name)) fail(`line ${number} of the file repeats a section`);
    const section: Section = new Map();
    this.sections.set(name, section);
    return section;
  }

  private addEntry(section: Section | undefined, line: string, number: number): string[] | null {
    const [name = "", value] = line.split(/[=:](.*)/s);
    const key = this.normalize(name.trim());
    if (!section)
      fail(`line ${number} of the file is in no section`, "pass type='properties' for a file without sections");
    if (key === "" || (value === undefined && !this.options.allowBareKeys))
      fail(`line ${number} of the file is not a setting`);
    if (section.has(key)) fail(`line ${number} of the file repeats a key`);
    const lines = value === undefined ? null : [value.trim()];
    section.set(key, lines);
    return lines;
  }

  private normalize(key: string): string {
    return this.options.caseSensitive ? key : key.toLowerCase();
  }

  private entries(section: string): Section {
    return new Map([...this.defaults, ...(this.sections.get(section) ?? fail(`the file has no section '${section}'`))]);
  }

  keys(section: string): string[] {
    return [...this.entries(section).keys()];
  }

  /** `undefined` when there is no such key, and `null` for a bare one. */
  get(section: string, key: string, depth = 0): string | null | undefined {
    const lines = this.entries(section).get(this.normalize(key));
    if (!lines) return lines;
    const value = lines.join("\n").trimEnd();
    if (!this.options.interpolates) return value;
    if (depth > MAX_INTERPOLATION_DEPTH) fail(`the value of '${key}' refers to itself`);
    let size = 0;
    return value.replace(/%(?:%|\(([^)]+)\)s)?/g, (token, other?: string) => {
      const inner = token === "%%" ? "%" : other && this.get(section, other, depth + 1);
      if (typeof inner !== "string") fail(`the value of '${key}' has a % that names no other key`, "write %% for a %");
      size += inner.length;
      checkTextSize(size);
      return inner;
    });
  }
}
