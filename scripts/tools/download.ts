import { chmodSync, mkdirSync, readdirSync, renameSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { messageOf, SpecwaveError } from "../../src/core/errors.ts";
import { sha256 } from "../../src/core/hash.ts";
import type { Download } from "./catalog.ts";
import { runStep } from "./run.ts";

const TIMEOUT_MS = 600_000;

async function get(url: string): Promise<Buffer> {
  try {
    const response = await fetch(url, { signal: AbortSignal.timeout(TIMEOUT_MS) });
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    return Buffer.from(await response.arrayBuffer());
  } catch (error) {
    throw new SpecwaveError(`cannot download ${url}: ${messageOf(error)}`);
  }
}

/** A checksum file has a line for each file, or is one bare digest. */
function publishedDigest(checksums: string, file: string): string | undefined {
  const rows = checksums
    .trim()
    .split("\n")
    .map((line) => line.trim().split(/\s+\*?/));
  return rows.find(([, name]) => name === undefined || basename(name) === file)?.[0];
}

/** Downloads a release, checks it against its published checksum, and puts its programs in `folder`/bin. */
export async function download({ url, checksums }: Download, folder: string): Promise<void> {
  const file = basename(url);
  const [bytes, published] = await Promise.all([get(url), get(checksums)]);
  if (sha256(bytes) !== publishedDigest(published.toString(), file)) {
    throw new SpecwaveError(`${url} does not match its published checksum`);
  }
  const [bin, unpacked] = [join(folder, "bin"), join(folder, "unpacked")];
  for (const each of [bin, unpacked]) mkdirSync(each, { recursive: true });
  if (!file.endsWith(".tar.gz")) {
    // sops-v3.13.1.linux.amd64 is sops.
    const program = join(bin, file.replace(/[-_]v?\d.*/, ""));
    writeFileSync(program, bytes);
    return chmodSync(program, 0o755);
  }
  await runStep("tar", ["-xzf", "-", "-C", unpacked], { input: bytes });
  for (const entry of readdirSync(unpacked, { recursive: true, withFileTypes: true })) {
    if (entry.isFile()) renameSync(join(entry.parentPath, entry.name), join(bin, entry.name));
  }
}
