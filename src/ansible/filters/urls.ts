import { type BuiltinTable, builtin } from "../../jinja/builtin.ts";
import { fail } from "../../jinja/errors.ts";
import { needText } from "../../jinja/filters/arguments.ts";
import { Dict } from "../../jinja/values/dict.ts";
import { str } from "../../jinja/values/print.ts";
import { truthy, type Value } from "../../jinja/values/value.ts";

const URL_PARTS = /^(?:([a-zA-Z][a-zA-Z\d+.-]*):)?(?:\/\/([^/?#]*))?([^?#]*)(?:\?([^#]*))?(?:#(.*))?$/s;
const AUTHORITY = /^(?:(.*)@)?(?:\[([^\]]*)\](?::(.*))?|([^:[\]]*)(?::([^[\]]*))?)$/s;

/** As Python's `urlsplit`. */
export function splitUrl(url: string): Record<"scheme" | "netloc" | "path" | "query" | "fragment", string> {
  const cleaned = url.replace(/^[^!-\uffff]+|[\t\r\n]/g, "");
  const [, scheme = "", netloc = "", path = "", query = "", fragment = ""] = URL_PARTS.exec(cleaned) ?? [];
  return { scheme: scheme.toLowerCase(), netloc, path, query, fragment };
}

function describeUrl(url: string): Dict {
  const { scheme, netloc, path, query, fragment } = splitUrl(url);
  const [, user, bracketed, portAfterBracket, host = bracketed, port = portAfterBracket] =
    AUTHORITY.exec(netloc) ?? fail("invalid IPv6 URL");
  if (bracketed !== undefined && !/^(?:[\da-f]*:[\da-f:.]+(?:%.+)?|v[\da-f]+\..+)$/i.test(bracketed))
    fail("invalid IPv6 URL");
  if (port && (!/^\d+$/.test(port) || Number(port) > 65_535)) fail(`'${port}' is not a port`);
  const [username = null, password = null] = user?.split(/:(.*)/s) ?? [];
  const hostname = host ? host.replace(/^[^%]*/, (name) => name.toLowerCase()) : null;
  const parts = {
    fragment,
    hostname,
    netloc,
    password,
    path,
    port: port ? BigInt(port) : null,
    query,
    scheme,
    username,
  };
  return new Dict(Object.entries<Value>(parts));
}

/** Python splits None as it does empty bytes. */
function describeNone(): Dict {
  const parts = describeUrl("").entries();
  return new Dict(parts.map(([name, part]) => [name, part === "" ? new Uint8Array() : part]));
}

function urlDecode(text: string): string {
  return text
    .replaceAll("+", " ")
    .replace(/(?:%[\da-f]{2})+/gi, (run) => Buffer.from(run.replaceAll("%", ""), "hex").toString());
}

export const URL_FILTERS: BuiltinTable = {
  urlsplit: builtin("query?, alias?", (_, input, part = "") => {
    const parts = input === null && truthy(part) ? describeNone() : describeUrl(needText(input));
    if (!truthy(part)) return parts;
    return parts.has(part)
      ? (parts.get(part) ?? null)
      : fail(`a URL has no part '${str(part)}'`, `ask for one of ${parts.keys().join(", ")}`);
  }),
  urldecode: builtin("", (_, input) => urlDecode(needText(input))),
};
