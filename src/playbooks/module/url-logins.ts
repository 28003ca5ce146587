// A login inside a URL, which must reach a program some other way than on its command line.
import { unescape as decoded } from "node:querystring";

export const URL_PASSWORD = /:\/\/[^\s/:@]*:([^\s/]+)@/g;

export interface UrlLogin {
  /** The text without the login. */
  readonly rest: string;
  /** The scheme, the host and the port. */
  readonly origin: string;
  readonly user: string;
  readonly password: string;
}

/** Takes the login out of the HTTP URL in a text. A token may stand where the user does. */
export function loginIn(text: string): UrlLogin | undefined {
  const [, before = "", scheme, user = "", password = "", server = "", after = ""] =
    /^(.*?)(https?:\/\/)([^\s/:]*)(?::([^\s/]*))?@([^\s/@]+)(.*)$/s.exec(text) ?? [];
  if (scheme === undefined) return undefined;
  const origin = scheme + server;
  return { rest: before + origin + after, origin, user: decoded(user), password: decoded(password) };
}

/** The environment in which git sends each login to its server. */
export function gitLogins(logins: readonly UrlLogin[]): Record<string, string> {
  const settings = logins.flatMap(({ origin, user, password }, index) => [
    [`GIT_CONFIG_KEY_${index}`, `http.${origin}.extraHeader`],
    [`GIT_CONFIG_VALUE_${index}`, `Authorization: Basic ${Buffer.from(`${user}:${password}`).toString("base64")}`],
  ]);
  return logins.length === 0 ? {} : { GIT_CONFIG_COUNT: String(logins.length), ...Object.fromEntries(settings) };
}
