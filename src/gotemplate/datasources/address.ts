import { posix } from "node:path";
import { decode, encode } from "../go/bytes.ts";
import { GoUrl } from "../go/url.ts";
import { unescapeUrl } from "../go/url-escape.ts";

/** A datasource's URL, with its % escapes undone. A plain path has the scheme `file`. */
export interface Address {
  readonly scheme: string;
  readonly username?: string;
  readonly password?: string;
  readonly host: string;
  readonly path: string;
  readonly query: URLSearchParams;
  readonly fragment: string;
  /** As it was written. */
  readonly url: string;
}

export const hasScheme = (url: string): boolean => /^[a-z][a-z\d+.-]*:/i.test(url);

export function parseAddress(url: string): Address {
  if (!hasScheme(url)) {
    const [path = "", query] = url.split(/\?(.*)/s);
    return { scheme: "file", host: "", path, query: new URLSearchParams(query), fragment: "", url };
  }
  const { scheme, username, password, host, opaque, path, rawQuery, fragment } = new GoUrl(encode(url));
  return {
    scheme,
    username: username && decode(username),
    password: password && decode(password),
    host: decode(host),
    path: decode(unescapeUrl(opaque) || path),
    query: new URLSearchParams(decode(rawQuery ?? "")),
    fragment: decode(fragment),
    url,
  };
}

/** How to name a source in a message: its user, password and query could each be a credential. */
export function describeUrl(url: string): string {
  if (!hasScheme(url)) return url;
  // A password may hold a "/" that should have been escaped, but a path may hold an "@" too.
  const authority = /^[^/]*\/\/[^/]*(:(?!\d*\/)|@)/.test(url) ? url.replace(/\/\/.*@/s, "//") : url;
  return authority.replace(/\?[^#]*/, "");
}

/** The URL that `ds NAME SUBPATH` reads. Both may have a query. */
export function withSubpath(base: string, subpath: string): string {
  if (subpath === "") return base;
  const [, origin = "", path = "", query = "", fragment = ""] =
    /^([a-z][a-z\d+.-]*:(?:\/\/[^/?#]*)?)?([^?#]*)(?:\?([^#]*))?(#.*)?$/is.exec(base) ?? [];
  const [relative = "", extraQuery] = subpath.split(/\?(.*)/s);
  const merged = new URLSearchParams(query);
  for (const [key, value] of new URLSearchParams(extraQuery)) merged.set(key, value);
  return origin + joinPaths(origin, path, relative) + (merged.size > 0 ? `?${merged}` : "") + fragment;
}

function joinPaths(origin: string, path: string, relative: string): string {
  if (relative === "") return path;
  if (/^git[:+]/.test(origin)) {
    const [repository, inner = ""] = path.split("//");
    return `${repository?.replace(/\/$/, "")}/${posix.join("/", inner, relative)}`;
  }
  const folder = path.slice(0, path.lastIndexOf("/") + 1) || (origin.includes("//") ? "/" : "");
  return relative.startsWith("/") ? relative : posix.join(folder, relative);
}
