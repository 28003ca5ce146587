import type { Data } from "../data.ts";
import { Composer } from "./compose.ts";
import { readEvents } from "./events.ts";
import { JsonReader } from "./json.ts";
import { Source } from "./source.ts";

export interface YamlOptions {
  /** Names the text in errors and origins. With it, the same text is parsed only once. */
  readonly file?: string;
  /** For specwave's own stack and spec files: `!secret` is allowed, and a repeated key is refused. */
  readonly strict?: boolean;
  /**
   * Tries the text as JSON first, as Ansible does for a file but not in `from_yaml`. `1e3` is a number only in JSON.
   * @default true
   */
  readonly json?: boolean;
  /** Gives an unquoted, untagged scalar its value, in place of Ansible's rules. Such a parse is not cached. */
  readonly resolvePlain?: (text: string) => Data;
}

const UNNAMED = "<text>";

/** Two texts a file: a comparison reads it from a baseline and from the working tree. */
const TEXTS_PER_FILE = 2;
const cache = new Map<string, { text: string; data: Data }[]>();

/** Loads one document as Ansible does; an empty text gives `null`. The result is shared, so do not change it. */
export function parseYaml(text: string, options: YamlOptions = {}): Data {
  const { file, strict = false, json = true } = options;
  if (file === undefined || options.resolvePlain) return parseDocument(text, options);
  const key = `${strict} ${json} ${file}`;
  const known = cache.get(key) ?? [];
  const hit = known.find((entry) => entry.text === text);
  if (hit) return hit.data;
  const data = parseDocument(text, options);
  cache.set(key, [{ text, data }, ...known].slice(0, TEXTS_PER_FILE));
  return data;
}

/** Loads every document of a stream. */
export function parseAllYaml(text: string, options: Omit<YamlOptions, "json"> = {}): Data[] {
  return composerOf(text, options).documents({ single: false });
}

interface JsonOptions extends Pick<YamlOptions, "file"> {
  /**
   * Reads `{"__ansible_vault": …}` and `{"__ansible_unsafe": …}` as the values that they stand for.
   * @default true
   */
  readonly markers?: boolean;
}

/** Loads JSON and nothing else, with Python's types. */
export function parseJson(text: string, { file = UNNAMED, markers = true }: JsonOptions = {}): Data {
  const source = new Source(text, file);
  const reader = new JsonReader(source, { markers });
  const data = reader.tryRead();
  if (data !== undefined) return data;
  throw source.error(reader.offset, "invalid JSON", "check the quotes, commas and brackets here");
}

function parseDocument(text: string, options: YamlOptions): Data {
  const { file = UNNAMED, strict = false, json = true } = options;
  const source = new Source(text, file);
  const data = json
    ? new JsonReader(source, { strict, markers: true, resolveNumber: options.resolvePlain }).tryRead()
    : undefined;
  if (data !== undefined) return data;
  return composerOf(text, options).documents({ single: true })[0] ?? null;
}

function composerOf(text: string, options: YamlOptions): Composer {
  const body = text.replace(/^\uFEFF/, "");
  const normalized = body.includes("\r") || body.includes("\x85") ? body.replace(/\r\n?|\x85/g, "\n") : body;
  const original = new Source(normalized, options.file ?? UNNAMED);
  if (!options.resolvePlain) refuseFoldedSeparator(original);
  const { events, source } = readEvents(original);
  return new Composer(events, source, options);
}

/** To Ansible U+2028 and U+2029 are line breaks, which swallow the white space beside them. To js-yaml they are not. */
function refuseFoldedSeparator(source: Source): void {
  const offset = source.text.search(/[\u2028\u2029](?:[ \t\n]|(?<=[ \t\n].))/s);
  if (offset < 0) return;
  const message = "an invisible line separator (U+2028 or U+2029) beside white space is not supported";
  throw source.error(offset, message, "remove it, or write \\u2028 in double quotes");
}
