import { isUtf8 } from "node:buffer";
import { existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { readDecrypted } from "../../ansible/data-file.ts";
import { isVault } from "../../ansible/vault/cipher.ts";
import { originAt } from "../../core/data.ts";
import type { Origin } from "../../core/errors.ts";
import { type MarkedText, type Path, plainText, secretText } from "../../core/secret.ts";
import { type BlobSource, describeBlob, type PlannedFile } from "../../model/service.ts";
import { readBlob } from "./blobs.ts";
import type { ServiceCatalog } from "./catalog.ts";
import { holdsJinja } from "./fields.ts";
import { ACCOUNT_NAME, FILE_PATH } from "./names.ts";
import { type SpecReader, tryText } from "./reader.ts";
import { tryTyped } from "./spec.ts";

/** A file that holds a secret is never open to all, unless its spec says so. */
export const defaultMode = (content: MarkedText): string => (content.secrets.length > 0 ? "0640" : "0644");

/** Ansible would read `440` as decimal, and YAML `0644` as 420. Only a number that can mean one thing is taken. */
const LOOKS_LIKE_A_MODE = [400n, 440n, 444n, 500n];

const tryOctal = (text: string): string | undefined =>
  /^0?[0-7]{3,4}$/.test(text) ? text.padStart(4, "0").slice(-4) : undefined;

export function modeOf(reader: SpecReader, path: Path): string | undefined {
  const mode = reader.value(path)?.value;
  if (typeof mode !== "bigint") return reader.parsed(path, 'octal digits such as "0640"', tryOctal);
  const typed = tryTyped(reader.spec, path);
  if (typed?.startsWith("0") && tryOctal(typed)) return tryOctal(typed);
  if (!typed && mode >= 0o400n && mode <= 0o777n && !LOOKS_LIKE_A_MODE.includes(mode)) return `0${mode.toString(8)}`;
  return reader.refuse(path, "is a number, which may be read as decimal", 'put it in quotes, such as "0640"');
}

/** From the project root, else from beside the file that names it. */
export function findSource(root: string, src: string, namedIn: string): string {
  const candidates = [resolve(root, src), resolve(root, dirname(namedIn), src)];
  return candidates.find((path) => existsSync(path)) ?? resolve(root, src);
}

/** A file's bytes, in the form that a plan holds them. */
interface Body extends Pick<PlannedFile, "content" | "blob" | "encoding"> {
  readonly source?: BlobSource;
}

/** A diff and the state hold a text whole, so a longer one is sent as other bytes are. */
const LONGEST_TEXT = 16 * 1024 * 1024;

/** As Ansible's copy module, this decrypts a file that is a vault. */
function copyOf({ root, keyring }: ServiceCatalog, path: string, at: Origin): Body {
  const { file, head, sha256, size } = readBlob(root, path, at);
  if (size <= LONGEST_TEXT || isVault(head)) {
    const { bytes, encrypted } = readDecrypted(root, path, { keyring, at });
    if (isUtf8(bytes)) return { content: (encrypted ? secretText : plainText)(bytes.toString()) };
    if (encrypted) return { content: secretText(bytes.toString("base64")), encoding: "base64" };
  }
  const blob = { sha256, size };
  return { content: plainText(describeBlob(blob)), blob, source: { file } };
}

function bodyOf(reader: SpecReader, catalog: ServiceCatalog, entry: Path): Body | undefined {
  const asBody = (content: MarkedText | undefined): Body | undefined => content && { content };
  const [srcPath, contentPath] = [
    [...entry, "src"],
    [...entry, "content"],
  ];
  const content = reader.written(contentPath);
  if ((content === undefined) === (reader.written(srcPath) === undefined))
    return reader.refuse(entry, "needs either src or content");
  const asItIs = reader.flag([...entry, "template"]) === false;
  if (typeof content === "string") {
    const at = originAt(reader.spec.data, contentPath)?.value;
    return asBody(asItIs ? plainText(content) : reader.render((renderer) => renderer.renderText(content, { at })));
  }
  if (content !== undefined) return asBody(reader.marked(contentPath));
  const src = reader.text(srcPath);
  if (src === undefined) return undefined;
  const at = reader.locate(srcPath);
  const source = findSource(catalog.root, src, at.file);
  if (asItIs) return reader.attempt(() => copyOf(catalog, source, at));
  return asBody(reader.render((renderer) => renderer.renderFile(source, { at })));
}

/** The path that a key of `files` or `directories` renders to. */
export function pathOf(reader: SpecReader, entry: readonly [field: string, key: string]): string | undefined {
  const [, key] = entry;
  if (!holdsJinja(key)) return reader.checkName(entry, key, FILE_PATH);
  const rendered = reader.render((renderer) => renderer.evaluate(key, { at: reader.locate(entry) }));
  const path = rendered && reader.inClear(entry, tryText(rendered) ?? plainText(""));
  return path === undefined ? undefined : reader.checkName(entry, path, FILE_PATH);
}

/** One of a spec's `files`. `serviceGroup` is the group that the service runs as on this host, if it runs here. */
export function extraFile(
  reader: SpecReader,
  catalog: ServiceCatalog,
  key: string,
  serviceGroup?: string,
): { file: PlannedFile; source?: BlobSource } | undefined {
  const entry = ["files", key] as const;
  const path = pathOf(reader, entry);
  const body = bodyOf(reader, catalog, entry);
  const mode = modeOf(reader, [...entry, "mode"]) ?? (body && defaultMode(body.content));
  const owner = reader.name([...entry, "owner"], ACCOUNT_NAME) ?? "root";
  const named = reader.name([...entry, "group"], ACCOUNT_NAME);
  const onChange = reader.oneOf([...entry, "on_change"], ["restart", "reload", "none"]) ?? "restart";
  if (path === undefined || body === undefined || mode === undefined) return undefined;
  const isPrivate = Number(mode.at(-1)) < 4;
  const group = named ?? (isPrivate ? serviceGroup : undefined) ?? "root";
  const { source, ...bytes } = body;
  return {
    file: { role: "file", path, ...bytes, mode, owner, group, ...(onChange !== "restart" && { onChange }) },
    source,
  };
}
