import { existsSync } from "node:fs";
import { displayPath } from "../../core/files.ts";
import { rememberSecretsOf } from "../../core/redact.ts";
import { trimText, withSecrets } from "../../core/secret.ts";
import type { Artifact, BlobSource } from "../../model/service.ts";
import { type LocalBlob, readBlob } from "./blobs.ts";
import type { ServiceCatalog } from "./catalog.ts";
import { findSource } from "./files.ts";
import type { SpecReader } from "./reader.ts";

const field = (key: string): string[] => ["artifact", key];

interface Format {
  readonly kind: Artifact["kind"];
  readonly what: string;
  readonly ending: RegExp;
  /** How its first bytes look in hex. */
  readonly magic: RegExp;
}

const FORMATS: readonly Format[] = [
  {
    kind: "tar",
    what: "a tar archive",
    ending: /\.(tar(\.(gz|xz|bz2|zst))?|tgz|txz|tbz2?|tzst)$/i,
    // gzip, xz, bzip2, zstd, or "ustar" in a header.
    magic: /^(1f8b|fd377a585a00|425a68|28b52ffd|5.2a4d18|.{514}7573746172)/,
  },
  { kind: "zip", what: "a zip archive", ending: /\.zip$/i, magic: /^504b/ },
  { kind: "deb", what: "a Debian package", ending: /\.deb$/i, magic: /^213c617263683e0a/ },
  { kind: "rpm", what: "an RPM package", ending: /\.rpm$/i, magic: /^edabeedb/ },
];

const formatOf = (...names: readonly string[]): Format | undefined =>
  FORMATS.find(({ ending }) => names.some((name) => ending.test(name)));

interface Located extends Pick<Artifact, "sha256" | "size"> {
  readonly format: Format | undefined;
  readonly source: BlobSource;
}

function checksumOf(reader: SpecReader): string | undefined {
  const text = reader.text(field("sha256"));
  if (text === undefined) return undefined;
  // `sha256sum` prints the file's name after the digits, and BSD's and OpenSSL's tools print it before them.
  const sum = /^(?:sha256: ?|sha2?-?256 ?\(.*\) ?= )?([\da-f]{64})(?:[ \t].*)?$/i.exec(text.trim())?.[1];
  return sum?.toLowerCase() ?? reader.refuse(field("sha256"), "must be 64 hex digits", "`sha256sum FILE` prints them");
}

function whyUnfit({ head, size }: LocalBlob, format: Format | undefined): string | undefined {
  if (size === 0) return "is empty";
  if (head.toString().startsWith("version https://git-lfs")) return "is a Git LFS pointer; run `git lfs pull`";
  if (head.toString().startsWith("$ANSIBLE_VAULT;")) return "is a vault; only `files` are decrypted";
  if (/^\s*<(!doctype html|html|\?xml[^>]*>\s*<Error>)/i.test(head.toString()))
    return "is a web page; its download may have failed";
  return format && !format.magic.test(head.toString("hex")) ? `is not ${format.what}` : undefined;
}

function fromFile(reader: SpecReader, { root, offline }: ServiceCatalog, wanted?: string): Located | undefined {
  const src = reader.text(field("src"));
  if (src === undefined) return undefined;
  const at = reader.locate(field("src"));
  const path = findSource(root, src, at.file);
  const format = formatOf(src);
  if (offline && !existsSync(path)) return { format, sha256: wanted ?? "", source: { file: displayPath(root, path) } };
  const blob = reader.attempt(() => readBlob(root, path, at));
  if (!blob) return undefined;
  const { file, sha256, size } = blob;
  const fault = whyUnfit(blob, format);
  if (fault) return reader.refuse(field("src"), `names ${file}, which ${fault}`);
  if (wanted && wanted !== sha256) return reader.refuse(field("sha256"), `is not that of ${file}, which is ${sha256}`);
  return { format, sha256, size, source: { file } };
}

function fromUrl(reader: SpecReader, sha256: string | undefined): Located | undefined {
  const written = reader.marked(field("url"));
  if (reader.written(field("sha256")) === undefined)
    return reader.refuse(field("sha256"), "is missing", "a url needs it, so that every host gets the same bytes");
  if (!written || !sha256) return undefined;
  const trimmed = trimText(written);
  const { text } = trimmed;
  if (!/^https?:\/\/[^\s\p{Cc}"\\]+$/iu.test(text) || !URL.canParse(text))
    return reader.refuse(field("url"), "must be an http or https address, with no spaces or quotes");
  if (/^\w+:\/\/[^/?#]*@[^/?#]*@/.test(text))
    return reader.refuse(field("url"), "has an @ in its user or password", "write it as %40, as `urlencode` does");
  // A password or a signature is a secret, even where it is written in clear.
  const hidden = [/(?<=^\w+:\/\/)[^/]*(?=@)/, /(?<=\?)[^#]+/].flatMap((part) => {
    const found = part.exec(text);
    return found ? [[found.index, found.index + found[0].length] as const] : [];
  });
  const url = withSecrets(trimmed, hidden);
  rememberSecretsOf(url);
  return { format: formatOf(new URL(text).pathname, text), sha256, source: { url } };
}

function versionOf(reader: SpecReader): string | undefined {
  const version = reader.text(field("version"))?.trim();
  if (!version || /^[^\p{Cc}]{1,100}$/u.test(version)) return version || undefined;
  return reader.refuse(field("version"), "must be one line of at most 100 characters");
}

export function artifactOf(
  reader: SpecReader,
  catalog: ServiceCatalog,
): { artifact: Artifact; source: BlobSource } | undefined {
  if (reader.written(["artifact"]) === undefined) return undefined;
  const hasUrl = reader.written(field("url")) !== undefined;
  if (hasUrl === (reader.written(field("src")) !== undefined))
    return reader.refuse(["artifact"], "needs either src or url");
  const checksum = checksumOf(reader);
  const located = hasUrl ? fromUrl(reader, checksum) : fromFile(reader, catalog, checksum);
  const strip = reader.whole(field("strip"), 0, 20) ?? 0;
  const keep = reader.whole(field("keep"), 1, 20) ?? 3;
  const version = versionOf(reader);
  if (!located) return undefined;
  const { format, source, ...bytes } = located;
  const kind = format?.kind ?? "file";
  if (strip > 0 && kind !== "tar" && kind !== "zip") {
    const hint = "the name's ending tells an archive, such as .tar.gz or .zip; a url may end in #name.tar.gz";
    return reader.refuse(field("strip"), "is only for an archive", hint);
  }
  return { artifact: { kind, name: reader.spec.name, ...bytes, ...(version && { version }), strip, keep }, source };
}
