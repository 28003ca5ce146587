// For the modules that change part of a text file.

import { messageOf } from "../../core/errors.ts";
import type { RegexOptions } from "../../jinja/regex/parse.ts";
import { compileRegex, type Regex } from "../../jinja/regex/regex.ts";
import { fail } from "./define.ts";
import type { ModuleHost, WriteOptions, Written } from "./host.ts";
import { decode } from "./text.ts";

export interface TextFile {
  /** Unset if there is no such file. */
  readonly text?: string;
  save(text: string, options?: WriteOptions): Promise<Written>;
  /** As `save`, but a link gives way to a file. */
  replace(text: string, options?: WriteOptions): Promise<Written>;
}

export const OTHER_ENCODINGS = { encoding: /^(?!utf-?8$)/i };

/** Reads a file for an edit. A link is followed. */
export async function openText(host: ModuleHost, path: string): Promise<TextFile> {
  const found = await host.look(path, { follow: true, read: "content" });
  if (found.stat && !found.content) fail(`${path} is a ${found.stat.type}, not a file`, { rc: 256 });
  return {
    text: found.content && decode(found.content),
    save: (text, options) => host.write(path, text, options, found),
    replace: (text, options) => host.overwrite(path, text, options, found),
  };
}

/** For `lineinfile` and `replace`. As with Ansible, a file that they change gets Unix line ends. */
export async function openLines(host: ModuleHost, path: string): Promise<Omit<TextFile, "replace">> {
  const { text: stored, save } = await openText(host, path);
  const text = stored?.replace(/\r\n?/g, "\n");
  return { text, save: (edited, options) => save(edited === text && stored !== undefined ? stored : edited, options) };
}

/** Each with its line break. */
export const splitLines = (text: string): string[] => text.match(/[^\n]*\n|[^\n]+/g) ?? [];

export const asText = (lines: readonly string[]): string => lines.map((line) => `${line}\n`).join("");

/** A regular expression by Python's rules. */
export function pattern(source: string, options?: RegexOptions): Regex {
  try {
    return compileRegex(source, options);
  } catch (error) {
    return fail(`invalid regular expression ${source}: ${messageOf(error)}`);
  }
}

/** Ansible's words for an edit, with those for a change of attributes. */
export function editMessage(message: string, { attributesChanged, contentChanged }: Written): string {
  if (!attributesChanged) return message;
  return `${contentChanged ? `${message} and ` : ""}ownership, perms or SE linux context changed`;
}
