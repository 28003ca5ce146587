import type { ModuleHost } from "./host.ts";

export interface Request {
  readonly url: string;
  readonly method?: string;
  readonly body?: Buffer;
  readonly headers?: Readonly<Record<string, unknown>>;
  readonly unredirected_headers?: readonly string[];
  readonly http_agent?: string;
  readonly url_username?: string;
  readonly url_password?: string;
  readonly force_basic_auth?: boolean;
  readonly validate_certs?: boolean;
  readonly ca_path?: string;
  readonly client_cert?: string;
  readonly client_key?: string;
  readonly use_proxy?: boolean;
  readonly decompress?: boolean;
  readonly use_netrc?: boolean;
  readonly unix_socket?: string;
  /** Seconds of silence. */
  readonly timeout?: number;
  readonly follows?: boolean;
}

export interface Response {
  /** -1 if there was no answer. */
  readonly status: number;
  readonly reason: string;
  /** By their names in lower case. */
  readonly headers: Readonly<Record<string, string>>;
  readonly url: string;
}

export type Headers = Record<string, string>;

/** One exchange of a request, which a redirect or a login may follow. The answer's body goes into `file`. */
export interface Hop {
  readonly host: ModuleHost;
  readonly request: Request;
  readonly url: URL;
  readonly headers: Headers;
  readonly file: string;
}

export const noAnswer = (reason: string, url: URL): Response => ({ status: -1, reason, headers: {}, url: url.href });

export function headersOf(pairs: readonly (readonly [string, string])[]): Headers {
  const headers: Headers = {};
  for (const [written, value] of pairs) {
    const name = written.toLowerCase();
    headers[name] = Object.hasOwn(headers, name) ? `${headers[name]}, ${value}` : value;
  }
  return headers;
}
