// Go's net/url. It keeps a URL as it was written, which JavaScript's `URL` does not.
import { posix } from "node:path";
import { fn, instanceOf, STRING, variadic } from "./signature.ts";
import { escapeQuery, escapeUrl, hasBadEscape, unescapeUrl } from "./url-escape.ts";
import {
  GoObject,
  GoRecord,
  type Members,
  mapMethods,
  sortedEntries,
  stringList,
  typed,
  type Value,
} from "./values.ts";

const PARTS = /^(?:([a-z][a-z\d+.-]*):)?([^?#]*)(?:\?([^#]*))?(?:#(.*))?$/is;

export class GoUrl extends GoObject {
  readonly type = "*url.URL";
  override readonly kind = "ptr";
  readonly scheme: string;
  readonly opaque: string = "";
  readonly username?: string;
  readonly password?: string;
  readonly host: string = "";
  readonly path: string;
  readonly fragment: string;
  readonly rawQuery?: string;
  private readonly writtenPath: string;
  private readonly writtenFragment: string;
  private readonly hasAuthority: boolean = false;

  /** No error quotes the URL, which may hold a password. */
  constructor(text: string) {
    super();
    const [, scheme = "", address = "", query, fragment = ""] = PARTS.exec(text) ?? [];
    if (/[^ -~\x80-\xff]/.test(address + (query ?? ""))) throw new Error("a control character in a URL");
    if (!scheme && /^[^/]*:/.test(address)) throw new Error("a URL's first path segment cannot hold a colon");
    let path = address;
    if (scheme && !address.startsWith("/")) [this.opaque, path] = [address, ""];
    else if (address.startsWith("//") && (scheme || !address.startsWith("///"))) {
      const [, user, host = "", rest = ""] = /^\/\/(?:([^/]*)@)?([^/]*)(.*)$/s.exec(address) ?? [];
      if (!/^(\[[^\]]*\]|(?!\[)[^ \\^`{|}]*?)(:\d*)?$/.test(host) || !/(^[^:]*|\]|:\d*)$/.test(host)) {
        throw new Error("invalid host or port in a URL");
      }
      if (/[^\w.~:!$&'()*+,;=%@-]/.test(user ?? "")) throw new Error("the user or password in a URL needs % escapes");
      const [, name, password] = user === undefined ? [] : (/^([^:]*)(?::(.*))?$/.exec(user) ?? []);
      this.username = name && unescapeUrl(name);
      this.password = password && unescapeUrl(password);
      [this.host, path, this.hasAuthority] = [unescapeUrl(host), rest, true];
    }
    this.scheme = scheme.toLowerCase();
    this.rawQuery = query;
    [this.path, this.writtenPath] = [unescapeUrl(path), path];
    [this.fragment, this.writtenFragment] = [unescapeUrl(fragment), fragment];
  }

  query(): Map<string, string[]> {
    const values = new Map<string, string[]>();
    for (const pair of (this.rawQuery ?? "").split("&")) {
      if (pair === "" || pair.includes(";") || hasBadEscape(pair)) continue;
      const [key = "", ...value] = pair.replaceAll("+", " ").split("=").map(unescapeUrl);
      values.set(key, [...(values.get(key) ?? []), value.join("=")]);
    }
    return values;
  }

  private escapedPath(): string {
    return /[^\w.~!$&'()*+,;=:@[\]%/-]/.test(this.writtenPath) ? escapeUrl(this.path, "path") : this.writtenPath;
  }

  private escapedFragment(): string {
    const valid = !/[^\w.~!$&'()*+,;=:@[\]%/?-]/.test(this.writtenFragment);
    return valid ? this.writtenFragment : escapeUrl(this.fragment, "fragment");
  }

  private userinfo(password = this.password): string {
    return [this.username, password].flatMap((part) => (part === undefined ? [] : escapeUrl(part, "user"))).join(":");
  }

  private querySuffix(): string {
    return this.rawQuery === undefined ? "" : `?${this.rawQuery}`;
  }

  toString(password = this.password): string {
    const user = this.username === undefined ? "" : `${this.userinfo(password)}@`;
    const authority =
      this.hasAuthority && user + this.host + this.path ? `//${user}${escapeUrl(this.host, "host")}` : "";
    const fragment = this.fragment && `#${this.escapedFragment()}`;
    return `${this.scheme && `${this.scheme}:`}${this.opaque || authority + this.escapedPath()}${this.querySuffix()}${fragment}`;
  }

  members(): Members {
    const [, hostname = "", port = ""] = /^(.*?)(?::(\d*))?$/s.exec(this.host) ?? [];
    return {
      Scheme: () => this.scheme,
      Opaque: () => this.opaque,
      User: () => this.user(),
      Host: () => this.host,
      Hostname: () => hostname.replace(/^\[(.*)\]$/, "$1"),
      Port: () => port,
      Path: () => this.path,
      RawPath: () => this.rawPath(),
      EscapedPath: () => this.escapedPath(),
      RawQuery: () => this.rawQuery ?? "",
      ForceQuery: () => this.rawQuery === "",
      Query: () => queryValues(this.query()),
      Fragment: () => this.fragment,
      EscapedFragment: () => this.escapedFragment(),
      IsAbs: () => this.scheme !== "",
      RequestURI: () => (this.opaque || this.escapedPath() || "/") + this.querySuffix(),
      Redacted: () => this.toString(this.password === undefined ? undefined : "xxxxx"),
      String: () => this.toString(),
      JoinPath: variadic([], STRING, (parts) =>
        this.withPath(posix.join(this.escapedPath(), ...parts), this.querySuffix()),
      ),
      Parse: fn([STRING], (reference) => this.resolve(new GoUrl(reference))),
      ResolveReference: fn([instanceOf(this.type, GoUrl)], (reference) => this.resolve(reference)),
    };
  }

  override marshal(): Value {
    const fields = {
      Scheme: this.scheme,
      Opaque: this.opaque,
      Host: this.host,
      Path: this.path,
      Fragment: this.fragment,
    };
    const raw = { RawPath: this.rawPath(), RawQuery: this.rawQuery ?? "", RawFragment: "" };
    const user = this.username === undefined ? null : new Map();
    return new Map(
      Object.entries({ ...fields, ...raw, User: user, ForceQuery: this.rawQuery === "", OmitHost: false }),
    );
  }

  private rawPath(): string {
    return this.writtenPath === escapeUrl(this.path, "path") ? "" : this.writtenPath;
  }

  private withPath(path: string, suffix: string): GoUrl {
    const [origin = ""] = /^([^:/?#]+:)?(\/\/[^/?#]*)?/.exec(this.toString()) ?? [];
    return new GoUrl(origin + (this.hasAuthority ? path.replace(/^(?=[^/])/, "/") : path) + suffix);
  }

  private resolve(reference: GoUrl): GoUrl {
    if (reference.scheme) return reference;
    if (reference.hasAuthority) return new GoUrl(`${this.scheme}:${reference}`);
    const [base, relative] = [this.escapedPath(), reference.escapedPath()];
    const suffix = reference.querySuffix() + (reference.fragment && `#${reference.escapedFragment()}`);
    if (relative === "") return this.withPath(base, (reference.querySuffix() ? "" : this.querySuffix()) + suffix);
    const folder = relative.startsWith("/") ? "" : base.replace(/[^/]*$/, "");
    return this.withPath(posix.join("/", folder, relative.replace(/(^|\/)\.\.?$/, "$&/")), suffix);
  }

  private user(): Value {
    const members = { Username: () => this.username ?? "", String: () => this.userinfo() };
    return new GoRecord("*url.Userinfo", members, this.userinfo(), this.username === undefined);
  }
}

function queryValues(query: Map<string, string[]>): Value {
  const values = typed("[]string", new Map([...query].map(([key, list]) => [key, stringList(list)])));
  const pairs = sortedEntries(values).flatMap(([key]) => query.get(key)?.map((value) => [key, value]) ?? []);
  mapMethods.set(values, {
    Get: fn([STRING], (key) => query.get(key)?.[0] ?? ""),
    Has: fn([STRING], (key) => query.has(key)),
    Encode: () => pairs.map((pair) => pair.map(escapeQuery).join("=")).join("&"),
  });
  return values;
}
