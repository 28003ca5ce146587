import { messageOf } from "../../core/errors.ts";
import { redact, rememberSecret } from "../../core/redact.ts";
import type { TemplateEnvironment } from "../environment.ts";
import { type Address, describeUrl, parseAddress } from "./address.ts";
import { type Content, MissingError, mediaTypeOf } from "./content.ts";
import { readFile, readVariable } from "./local.ts";

/** Does a piece of work once for its key, however many sources need it. */
export interface Memo {
  once<T>(key: string, make: () => Promise<T>): Promise<T>;
}

export type Reader = (address: Address, host: TemplateEnvironment, memo: Memo) => Content | Promise<Content>;

/** Each is loaded when a source first needs it. */
const READERS: readonly (readonly [schemes: string, load: () => Promise<Reader>])[] = [
  ["file", async () => readFile],
  ["env", async () => readVariable],
  ["http https", async () => (await import("./http.ts")).readHttp],
  ["s3", async () => (await import("./s3.ts")).readS3],
  ["git git+file git+http git+https git+ssh", async () => (await import("./git.ts")).readGit],
  ["vault vault+http vault+https", async () => (await import("./vault.ts")).readVault],
];

/** Reads a path or one of gomplate's datasource URLs. An error names it without its credentials. */
export async function readDatasource(
  url: string,
  host: TemplateEnvironment,
  memo: Memo = { once: (_, make) => make() },
): Promise<Content> {
  try {
    const address = parseAddress(url);
    if (address.password) rememberSecret(address.password);
    const type = address.query.get("type")?.replaceAll(" ", "+");
    address.query.delete("type");
    const read = await readerOf(address.scheme);
    const content = await read(address, host, memo);
    return { ...content, mediaType: type ?? content.mediaType ?? mediaTypeOf(address.path) };
  } catch (error) {
    const message = `cannot read ${describeUrl(url)}: ${redact(messageOf(error)).replace("cannot read it: ", "")}`;
    throw error instanceof MissingError ? new MissingError(message) : new Error(message);
  }
}

function readerOf(scheme: string): Promise<Reader> {
  const [, load] = READERS.find(([schemes]) => schemes.split(" ").includes(scheme)) ?? [];
  if (load) return load();
  const supported = READERS.flatMap(([schemes]) => schemes.split(" ")).join(", ");
  throw new Error(`the scheme "${scheme}" is not supported; use a path or one of ${supported}`);
}
