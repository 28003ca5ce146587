import { createDecipheriv, createHash } from "node:crypto";
import { rememberSecret } from "../../core/redact.ts";
import { type Collection, type Entry, isCollection, type Leaf, type Tree } from "../../gotemplate/formats/yaml-emit.ts";
import { tryParseTimestamp } from "../../gotemplate/formats/yaml-read.ts";
import { bufferOf, decode } from "../../gotemplate/go/bytes.ts";
import { formatFloat, parseGoFloat } from "../../gotemplate/go/strconv.ts";
import { RFC3339 } from "../../gotemplate/go/time-format.ts";
import { GoObject } from "../../gotemplate/go/values.ts";
import { type EncryptionRule, encryptionRuleOf, type Metadata } from "./metadata.ts";

const ENCRYPTED = /^ENC\[AES256_GCM,data:([^,]*),iv:([^,]+),tag:([^,]+),type:(\w+)\]$/;

/** Decrypts every value, and checks the MAC over them all before any is given out. */
export async function decryptDocuments(
  documents: readonly Collection[],
  metadata: Metadata,
  key: Uint8Array,
): Promise<Collection[]> {
  const decryption = new Decryption(key, await encryptionRuleOf(metadata), metadata.mac_only_encrypted ?? false);
  const cleartext = documents.map((document) => decryption.collection(document, [], []));
  const recorded = tryOpen(metadata.mac, tryParseTimestamp(metadata.lastmodified)?.format(RFC3339) ?? "", key);
  if (recorded?.text !== decryption.mac()) {
    throw new Error("its MAC does not match, so it was changed outside sops; restore it, and edit it with `sops edit`");
  }
  return cleartext;
}

/** `context` is what the value is bound to: its path. */
function tryOpen(value: Leaf, context: string, key: Uint8Array): { text: string; type: string } | undefined {
  const [, data = "", iv = "", tag = "", type] = (typeof value === "string" && ENCRYPTED.exec(value)) || [];
  if (type === undefined) return undefined;
  try {
    const cipher = createDecipheriv("aes-256-gcm", key, Buffer.from(iv, "base64"), { authTagLength: 16 });
    cipher.setAAD(bufferOf(context)).setAuthTag(Buffer.from(tag, "base64"));
    return { text: Buffer.concat([cipher.update(data, "base64"), cipher.final()]).toString("latin1"), type };
  } catch {
    return undefined;
  }
}

/** The type is not authenticated, so the text may not fit it. */
function tryTyped({ text, type }: { text: string; type: string }): Leaf | undefined {
  if (type === "int") return /^-?\d+$/.test(text) ? BigInt(text) : undefined;
  if (type === "bool") return /^(true|false)$/i.test(text) ? /^t/i.test(text) : undefined;
  if (type === "float") return parseGoFloat(text);
  if (type === "time") return tryParseTimestamp(text);
  return type === "str" || type === "bytes" ? text : undefined;
}

/** A value as it goes into the MAC. */
function macBytesOf(value: Leaf): string {
  if (typeof value === "boolean") return value ? "True" : "False";
  if (typeof value === "number") return formatFloat(value, "f");
  return String(value instanceof GoObject ? value.marshal() : (value ?? ""));
}

class Decryption {
  private readonly hash = createHash("sha512");

  constructor(
    private readonly key: Uint8Array,
    private readonly isEncrypted: EncryptionRule,
    private readonly macOnlyEncrypted: boolean,
  ) {
    if (macOnlyEncrypted) this.hash.update(createHash("sha256").update("sops").digest());
  }

  mac(): string {
    return this.hash.digest("hex").toUpperCase();
  }

  collection({ kind, entries }: Collection, path: readonly string[], outerComments: readonly string[]): Collection {
    let comments = [...outerComments];
    const decrypted = entries.map((entry): Entry => {
      if ("comment" in entry) {
        comments.push(entry.comment);
        const opened = this.open(entry.comment, path);
        return opened ? { comment: opened.text } : entry;
      }
      // In a list, an encrypted comment is stored as an item.
      const { key, value } = entry;
      const comment =
        kind === "list" && typeof value === "string" && value.endsWith(",type:comment]") && this.open(value, path);
      if (comment) return { comment: comment.text };
      const tree = this.tree(value, key === undefined ? path : [...path, key], comments);
      comments = [...outerComments];
      return { key, value: tree };
    });
    return { kind, entries: decrypted };
  }

  private open(value: Leaf, path: readonly string[]): ReturnType<typeof tryOpen> {
    return tryOpen(value, `${path.join(":")}:`, this.key);
  }

  private tree(tree: Tree, path: readonly string[], comments: readonly string[]): Tree {
    if (isCollection(tree)) return this.collection(tree, path, comments);
    const encrypted = tree !== null && tree !== "" && this.isEncrypted(path, comments);
    const value = encrypted ? this.decrypt(tree, path) : tree;
    if (encrypted || !this.macOnlyEncrypted) this.hash.update(macBytesOf(value), "latin1");
    return value;
  }

  private decrypt(encrypted: Leaf, path: readonly string[]): Leaf {
    const opened = this.open(encrypted, path);
    const value = opened && tryTyped(opened);
    if (value === undefined) {
      throw new Error(
        `the value of "${decode(path.join("."))}" was added, moved or changed outside sops; edit the file with \`sops edit\``,
      );
    }
    if (typeof value === "string") rememberSecret(decode(value));
    return value;
  }
}
