import type * as z from "zod/mini";
import { type Origin, SpecwaveError } from "../../core/errors.ts";
import { displayPath } from "../../core/files.ts";
import { rememberSecret } from "../../core/redact.ts";
import { secretText } from "../../core/secret.ts";
import type { PlannedRepository } from "../../model/release.ts";
import type { repositoryFieldsSchema } from "./schema.ts";

export type Repositories = Readonly<Record<string, PlannedRepository>>;

/** Credentials written into the address move to the fields, where they are sealed and masked. */
function splitCredentials(address: string): { url: string; username?: string; password?: string } {
  const { username, password } = new URL(address);
  if (!username && !password) return { url: address };
  const decode = (text: string): string =>
    new URLSearchParams(`v=${text.replace(/[+&]/g, encodeURIComponent)}`).get("v") ?? text;
  return { url: address.replace(/\/\/[^/]*@/, "//"), username: decode(username), password: decode(password) };
}

export function planRepository(
  alias: string,
  settings: z.output<typeof repositoryFieldsSchema>,
  { root, at }: { root: string; at: Origin },
): PlannedRepository {
  if (settings.url === undefined) {
    throw new SpecwaveError({ at, message: `repository "${alias}" has no url`, hint: "add url: https://… or oci://…" });
  }
  const address = splitCredentials(settings.url);
  const password = settings.password?.text || address.password;
  if (password) rememberSecret(password);
  const path = (file: string | undefined): string | undefined => (file ? displayPath(root, file) : undefined);
  return {
    url: address.url.replace(/\/+$/, ""),
    username: settings.username || address.username,
    password: password ? secretText(password) : undefined,
    insecureSkipTLSVerify: settings.insecureSkipTLSVerify,
    passCredentials: settings.passCredentials,
    caFile: path(settings.caFile),
    certFile: path(settings.certFile),
    keyFile: path(settings.keyFile),
    skipUpdate: settings.skipUpdate,
    requestTimeoutSeconds: settings.requestTimeout || undefined,
    provenanceStrategy: settings.provenanceStrategy,
    provenanceKeyring: path(settings.provenanceKeyring),
  };
}
