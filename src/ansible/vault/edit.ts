// `vault edit`: the text is in clear only while the editor runs, in a folder that only the user can enter.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { SpecwaveError } from "../../core/errors.ts";
import { causeOf } from "../../core/files.ts";
import { readContent, writablePath, writeContents } from "./files.ts";
import type { Keyring } from "./keyring.ts";

/** Ctrl-C is the editor's, and no signal may leave the text behind. So the handlers stand before the text is written. */
async function outlivingSignals<T>(work: (stop: AbortSignal) => Promise<T>): Promise<T> {
  const stop = new AbortController();
  const handlers = Object.entries({
    SIGINT: () => {},
    SIGQUIT: () => {},
    SIGTERM: () => stop.abort(),
    SIGHUP: () => stop.abort(),
  });
  for (const [signal, handle] of handlers) process.on(signal, handle);
  try {
    return await work(stop.signal);
  } finally {
    for (const [signal, handle] of handlers) process.off(signal, handle);
  }
}

/** `editor` is a shell command, as git takes it. */
async function runEditor(editor: string, path: string, stop: AbortSignal): Promise<void> {
  const child = spawn("/bin/sh", ["-c", `exec ${editor} "$1"`, "editor", path], { stdio: "inherit" });
  stop.addEventListener("abort", () => child.kill());
  const [code, signal] = await once(child, "exit");
  if (code === 0 && !stop.aborted) return;
  const hint = code === 127 ? "set EDITOR to a program that is installed" : undefined;
  throw new SpecwaveError({
    message: `the editor ended with ${signal ?? `exit ${code}`}, so nothing was changed`,
    hint,
  });
}

async function edited(name: string, text: Buffer, editor: string, stop: AbortSignal): Promise<Buffer> {
  // It keeps its name, by which an editor knows its language. The editor's own backups go with the folder.
  const folder = mkdtempSync(join(tmpdir(), "specwave-vault-"));
  const path = join(folder, name);
  try {
    writeFileSync(path, text, { mode: 0o600 });
    await runEditor(editor, path, stop);
    return readFileSync(path);
  } catch (error) {
    throw error instanceof SpecwaveError
      ? error
      : new SpecwaveError(`cannot edit a copy of ${name}: ${causeOf(error)}`);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Gives whether the file was changed. It keeps its password and its id, unless `label` names another. */
export async function editVault(file: string, keyring: Keyring, editor: string, label?: string): Promise<boolean> {
  const stored = await readContent(file);
  const { plaintext, seal } = keyring.open(stored.toString(), { file });
  const encrypt = label === undefined ? seal : (text: Uint8Array): string => keyring.encrypt(text, label);
  // What would keep the result from being saved is found before the user types.
  writablePath(file);
  encrypt(plaintext);
  const text = await outlivingSignals((stop) => edited(basename(file), plaintext, editor, stop));
  if (text.equals(plaintext) && label === undefined) return false;
  const bytes = Buffer.from(encrypt(text));
  if ((await readContent(file)).equals(stored)) {
    writeContents([{ file, bytes }]);
    return true;
  }
  const beside = `${file}.edited`;
  writeContents([{ file: beside, bytes }]);
  throw new SpecwaveError({
    message: `${file} was changed while you edited it`,
    hint: `your version is in ${beside}, encrypted`,
  });
}
