import { messageOf } from "../core/errors.ts";
import { describeUrl } from "../gotemplate/datasources/address.ts";
import { type Content, mediaTypeOf } from "../gotemplate/datasources/content.ts";
import { readDatasource } from "../gotemplate/datasources/read.ts";
import type { Environment } from "../gotemplate/environment.ts";
import { SourceCache } from "./cache.ts";

export interface SourceOptions {
  /** The project's root, where relative paths start. */
  readonly root: string;
  /** @default process.env */
  readonly env?: Environment;
  /** Pass the same one throughout a build. */
  readonly cache?: SourceCache;
}

const pathOf = (src: string): string => src.replace(/[?#].*/s, "");

export const isTemplate = (src: string): boolean => /\.(tpl|tmpl)(\.sops)?$/.test(pathOf(src));

/** Every sops file holds this, and few others do. It spares most builds from loading the code for sops. */
export const mayBeEncrypted = (content: Buffer | string): boolean => content.includes("ENC[AES256_GCM,");

/** Fetches a source, and decrypts it if its name or its content says that it is sops's. */
export function openSource(
  src: string,
  { root, env = process.env, cache = new SourceCache() }: SourceOptions,
): Promise<Content> {
  return cache.once(`source ${src}`, async () => {
    const content = await readDatasource(src, { baseDir: root, env }, cache);
    const name = pathOf(src).replace(/\.sops$/, "");
    const named = name !== pathOf(src);
    if (!named && !mayBeEncrypted(content.bytes)) return content;
    const { decryptSops, formatOfName, tryDetectFormat } = await import("./sops/decrypt.ts");
    const ciphertext = content.bytes.subarray(content.bytes.indexOf("\uFEFF") === 0 ? 3 : 0);
    const format = named ? formatOfName(name) : tryDetectFormat(ciphertext, name);
    if (!format) return content;
    try {
      const bytes = await decryptSops(ciphertext, format, env);
      const mediaType = (named && mediaTypeOf(name)) || content.mediaType;
      return { bytes, mediaType, secret: true, hasSecretKeys: format === "binary" };
    } catch (error) {
      throw new Error(`cannot decrypt ${describeUrl(src)}: ${messageOf(error)}`);
    }
  });
}
