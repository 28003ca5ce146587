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
}

const UNNAMED = "<text>";

/** Two texts a file: a comparison reads it from a baseline and from the working tree. */
const TEXTS_PER_FILE = 2;
const cache = new Map<string, { text: string; data: Data }[]>();

/** Loads one document as Ansible does; an empty text gives `null`. The result is shared, so do not change it. */
export function parseYaml(text: string, { file, strict = false, json = true }: YamlOptions = {}): Data {
  if (file === undefined) return parseDocument(new Source(text, UNNAMED), strict, json);
  const key = `${strict} ${json} ${file}`;
  const known = cache.get(key) ?? [];
  const hit = known.find((entry) => entry.text === text);
  if (hit) return hit.data;
  const data = parseDocument(new Source(text, file), strict, json);
  cache.set(key, [{ text, data }, ...known].slice(0, TEXTS_PER_FILE));
  return data;
}

/** Loads every document of a stream. */
export function parseAllYaml(text: string, { file = UNNAMED, strict = false }: Omit<YamlOptions, "json"> = {}): Data[] {
  return compose(new Source(text, file), { strict, single: false });
}

/** Loads JSON and nothing else, with Python's types. */
export function parseJson(text: string, { file = UNNAMED }: Pick<YamlOptions, "file"> = {}): Data {
  const source = new Source(text, file);
  const reader = new JsonReader(source, false);
  const data = reader.tryRead();
  if (data !== undefined) return data;
  throw source.error(reader.offset, "invalid JSON", "check the quotes, commas and brackets here");
}

function parseDocument(source: Source, strict: boolean, json: boolean): Data {
  const data = json ? new JsonReader(source, strict).tryRead() : undefined;
  return data === undefined ? (compose(source, { strict, single: true })[0] ?? null) : data;
}

function compose({ text, file }: Source, { strict, single }: { strict: boolean; single: boolean }): Data[] {
  const normalized = text.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n");
  const { events, source } = readEvents(new Source(normalized, file));
  return new Composer(events, source, strict).documents({ single });
}
