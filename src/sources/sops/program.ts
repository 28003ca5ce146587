import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { exec, tryFindProgram } from "../../core/exec.ts";
import type { Environment } from "../../gotemplate/environment.ts";
import type { SopsFormat } from "./document.ts";

/** Long enough to type a passphrase or touch a hardware key. */
const TIMEOUT_MS = 120_000;

/** Has the `sops` program decrypt a file. Only ciphertext is written to disk. */
export async function decryptWithProgram(
  ciphertext: Buffer,
  format: SopsFormat | "ini",
  env: Environment,
): Promise<Buffer> {
  const program = tryFindProgram("sops", env.PATH);
  if (!program)
    throw new Error("no age key opens it, and its other keys need the `sops` program, which is not on PATH");
  const folder = mkdtempSync(join(tmpdir(), "specwave-sops-"));
  try {
    const file = join(folder, "source");
    writeFileSync(file, ciphertext);
    const args = ["--decrypt", "--input-type", format, "--output-type", format, file];
    const { code, stdoutBytes, stderr } = await exec(program, args, { env, timeoutMs: TIMEOUT_MS });
    if (code === null) throw new Error(`sops gave no answer in ${TIMEOUT_MS / 1000} s`);
    // A value that sops finds in clear, it quotes.
    if (code !== 0) throw new Error(`sops failed: ${stderr.trim().replace(/Input string .* does/s, "a value does")}`);
    return stdoutBytes;
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
