import { readdirSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { codeOf } from "../../core/errors.ts";
import { causeOf, readBytes } from "../../core/files.ts";
import { rememberSecret } from "../../core/redact.ts";
import { saysSecret } from "../../core/secret-names.ts";
import { type TemplateEnvironment, tryGetenv } from "../environment.ts";
import type { Address } from "./address.ts";
import { type Content, listing, MissingError } from "./content.ts";

/** A path, `file:///absolute` or `file://relative`. */
export function readFile({ host, path }: Address, { baseDir }: TemplateEnvironment): Content {
  const file = resolve(baseDir, host + path);
  try {
    if (statSync(file).isDirectory()) return listing(readdirSync(file));
  } catch (error) {
    throw new (codeOf(error) === "ENOENT" ? MissingError : Error)(causeOf(error));
  }
  return { bytes: readBytes(file, { label: "it" }) };
}

/** `env:NAME` or `env:///NAME`. */
export function readVariable(address: Address, host: TemplateEnvironment): Content {
  const name = address.host + address.path.replace(/^\//, "");
  const value = tryGetenv(host, name);
  if (value === undefined) throw new MissingError("the variable is not set");
  if (!saysSecret(name)) return { bytes: Buffer.from(value), isFromEnvironment: true };
  rememberSecret(value);
  return { bytes: Buffer.from(value), secret: true, hasSecretKeys: true };
}
