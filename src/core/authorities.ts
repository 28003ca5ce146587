import { readdirSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { rootCertificates } from "node:tls";

/** Where Debian, Fedora, SUSE, Alpine and macOS keep the system's bundle. */
const BUNDLES = [
  "/etc/ssl/certs/ca-certificates.crt",
  "/etc/pki/tls/certs/ca-bundle.crt",
  "/etc/ssl/ca-bundle.pem",
  "/etc/ssl/cert.pem",
];
const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;

/** As in Go, a file or a folder that cannot be read holds nothing. */
function orNone(read: () => readonly string[]): readonly string[] {
  try {
    return read();
  } catch {
    return [];
  }
}

/** The certificates that Go programs such as kubectl and Helm trust when they are given no authority, and Node's own. */
export function trustedAuthorities(env: Readonly<Record<string, string | undefined>>): string[] {
  const folders = env.SSL_CERT_DIR?.split(delimiter) ?? [];
  const inFolders = folders.flatMap((folder) => orNone(() => readdirSync(folder).map((name) => join(folder, name))));
  const files = [env.SSL_CERT_FILE ?? "", env.NODE_EXTRA_CA_CERTS ?? "", ...inFolders, ...BUNDLES];
  const found = files.flatMap((file) => orNone(() => readFileSync(file, "utf8").match(CERTIFICATE) ?? []));
  return [...new Set([...found, ...rootCertificates])];
}
