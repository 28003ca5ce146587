import { hasScheme, parseAddress, withSubpath } from "../datasources/address.ts";
import { type Content, mediaTypeOf } from "../datasources/content.ts";
import { readDotenv } from "../formats/dotenv.ts";
import { readToml } from "../formats/toml.ts";
import { writeYaml } from "../formats/yaml-write.ts";
import { bufferOf, decode, encode } from "../go/bytes.ts";
import { fn, STRING, variadic } from "../go/signature.ts";
import { type GoMap, type Members, stringList, typeOf, type Value } from "../go/values.ts";
import { checkLimit } from "../limits.ts";
import { ENVIRONMENT, SECRET, type Taint } from "../taint.ts";
import { mergeMaps } from "./coll.ts";
import { firstDocument, readRows } from "./data.ts";

function readDocument(bytes: string): Value {
  const document = firstDocument(bytes) ?? new Map();
  if (document instanceof Map || Array.isArray(document)) return document;
  throw new Error(`expected a map or a list, but got ${typeOf(document)}`);
}

const PARSERS = new Map<string, (bytes: string) => Value | Promise<Value>>([
  ["text/plain", (bytes) => bytes],
  ["application/json", readDocument],
  ["application/array+json", readDocument],
  ["application/yaml", readDocument],
  ["application/x-yaml", readDocument],
  ["text/yaml", readDocument],
  ["application/toml", readToml],
  ["text/csv", readRows],
  ["application/x-env", readDotenv],
]);

async function parse({ bytes, mediaType = "text/plain" }: Content): Promise<Value> {
  const parser = PARSERS.get(mediaType);
  if (!parser) throw new Error(`cannot parse ${mediaType}; add ?type=application/yaml to the URL, or use include`);
  const text = bytes.toString("latin1");
  // A byte-order mark would become a part of the first key or column.
  return parser(mediaType === "text/plain" ? text : text.replace(/^\xef\xbb\xbf/, ""));
}

/** What a template can read by name: sources that were resolved before it, and those that it defines. */
export class Datasources {
  /** Once set, all that the template makes is secret. */
  hasReadSecret = false;
  hasReadSecretKeys = false;
  private readonly urls = new Map<string, string>();
  private readonly contents = new Map<string, Promise<Content>>();

  constructor(
    private readonly earlier: ReadonlyMap<string, Content>,
    private readonly readUrl: (url: string) => Promise<Content>,
    private readonly taint: Taint,
  ) {}

  functions(): Members {
    const reader = (use: (content: Content) => Value | Promise<Value>) =>
      variadic([STRING], STRING, async (name, [subpath = ""]) => use(await this.read(decode(name), decode(subpath))));
    return {
      ds: reader(parse),
      datasource: reader(parse),
      include: reader(({ bytes }) => bytes.toString("latin1")),
      datasourceExists: fn([STRING], (name) => this.names().includes(decode(name))),
      datasourceReachable: variadic([STRING], STRING, (name, [subpath = ""]) =>
        this.reachable(decode(name), decode(subpath)),
      ),
      defineDatasource: fn([STRING, STRING], (name, url) => this.define(decode(name), decode(url))),
      listDatasources: () => stringList(this.names().map(encode).sort()),
    };
  }

  private names(): string[] {
    return [...this.earlier.keys(), ...this.urls.keys()];
  }

  private define(name: string, url: string): string {
    if (name === "") throw new Error("the name is empty");
    if (!this.names().includes(name)) this.urls.set(name, url);
    return "";
  }

  private async reachable(name: string, subpath: string): Promise<boolean> {
    if (!this.names().includes(name)) return false;
    return this.read(name, subpath).then(
      () => true,
      () => false,
    );
  }

  private async read(name: string, subpath: string, depth = 0): Promise<Content> {
    checkLimit("depth", depth);
    const earlier = this.earlier.get(name);
    const content = earlier
      ? { ...earlier, mediaType: mediaTypeOf(name) }
      : await this.fetch(this.urlOf(name), subpath, depth);
    this.note(content);
    return content;
  }

  private note({ secret, hasSecretKeys, isFromEnvironment }: Content): void {
    if (isFromEnvironment) this.taint.raise(ENVIRONMENT);
    if (!secret) return;
    this.hasReadSecret = true;
    this.hasReadSecretKeys ||= hasSecretKeys === true;
    this.taint.raise(SECRET);
  }

  private urlOf(name: string): string {
    if (hasScheme(name)) this.define(name, name);
    const url = this.urls.get(name);
    if (url !== undefined) return url;
    const visible = this.names().join(", ") || "none";
    throw new Error(`no datasource is named "${name}"; only earlier sources are visible: ${visible}`);
  }

  private fetch(base: string, subpath: string, depth: number): Promise<Content> {
    if (base.startsWith("merge:")) return this.merge(parseAddress(base).path.split("|"), depth);
    const url = withSubpath(base, subpath);
    const content = this.contents.get(url) ?? this.readUrl(url);
    this.contents.set(url, content);
    return content;
  }

  /** Each part is a datasource's name or a URL, and the first to have a key wins. */
  private async merge(parts: readonly string[], depth: number): Promise<Content> {
    if (parts.length < 2) throw new Error("merge: needs two or more datasources, as in merge:a|b");
    const maps: GoMap[] = [];
    for (const part of parts) {
      const content = await (this.names().includes(part)
        ? this.read(part, "", depth + 1)
        : this.fetch(part, "", depth + 1));
      this.note(content);
      const value = await parse(content);
      if (!(value instanceof Map)) throw new Error(`merge: takes maps, not ${typeOf(value)}`);
      maps.push(value);
    }
    return { bytes: bufferOf(writeYaml(mergeMaps(maps))), mediaType: "application/yaml" };
  }
}
