// Runs a kubeconfig's credential program as kubectl does: it may talk to the user, and on a terminal read an answer.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { isatty } from "node:tty";
import { SpecwaveError } from "../core/errors.ts";
import { exec } from "../core/exec.ts";
import { writeAtomically } from "../core/files.ts";
import { sha256 } from "../core/hash.ts";
import { scratchFolder } from "../core/scratch.ts";
import type { ClusterEntry, ExecEntry } from "./config.ts";

export interface Login {
  readonly token?: string;
  readonly clientCertificateData?: string;
  readonly clientKeyData?: string;
  readonly expirationTimestamp?: string;
}

/** Long enough to enter a code in a browser. */
const UNATTENDED_TIMEOUT_MS = 300_000;
const EARLY_MS = 10_000;

/** When to log in again, in milliseconds since 1970. */
export const expiryOf = ({ expirationTimestamp }: Login): number =>
  expirationTimestamp ? Date.parse(expirationTimestamp) - EARLY_MS : Number.POSITIVE_INFINITY;

const fileName = (program: ExecEntry, { server }: ClusterEntry): string =>
  `${sha256(JSON.stringify([program, server]))}.login`;

/** Helm and the provider have no terminal, so a login that the user answered is kept for them in the run's private folder. */
export function tryFindSharedLogin(program: ExecEntry, cluster: ClusterEntry): string | undefined {
  const folder = process.env.SPECWAVE_KUBE_LOGINS;
  const path = folder && join(folder, fileName(program, cluster));
  return path && existsSync(path) ? path : undefined;
}

function share(output: string, program: ExecEntry, cluster: ClusterEntry): void {
  const known = tryFindSharedLogin(program, cluster);
  if (!known) process.env.SPECWAVE_KUBE_LOGINS = scratchFolder();
  writeAtomically(known ?? join(scratchFolder(), fileName(program, cluster)), output, 0o600);
}

/** `isRefused` says that the server did not take the last login, so only a new one will do. */
export async function logIn(program: ExecEntry, cluster: ClusterEntry, isRefused: boolean): Promise<Login> {
  const shared = tryFindSharedLogin(program, cluster);
  const kept: Login | undefined = shared && JSON.parse(readFileSync(shared, "utf8")).status;
  if (kept && !isRefused && expiryOf(kept) > Date.now()) return kept;

  const name = `the kubeconfig's credential program ${program.command}`;
  const interactive = program.interactiveMode !== "Never" && isatty(0);
  if (program.interactiveMode === "Always" && !interactive) {
    throw new SpecwaveError({ message: `${name} needs a terminal`, hint: "run this in one, or pass --kube-token" });
  }
  const spec = { interactive, cluster: program.provideClusterInfo ? cluster : undefined };
  const request = JSON.stringify({ apiVersion: program.apiVersion, kind: "ExecCredential", spec });
  const variables = Object.fromEntries((program.env ?? []).map(({ name, value }) => [name, value]));
  const { code, stdout, stderr } = await exec(program.command, program.args ?? [], {
    env: { ...variables, KUBERNETES_EXEC_INFO: request },
    interactive,
    timeoutMs: interactive ? undefined : UNATTENDED_TIMEOUT_MS,
    onStderr: (chunk) => process.stderr.write(chunk),
  });
  if (code !== 0) throw new SpecwaveError({ message: `${name} failed: ${stderr.trim()}`, hint: "log in again" });
  let login: Login;
  try {
    login = JSON.parse(stdout).status ?? {};
  } catch {
    throw new SpecwaveError(`${name} did not print an ExecCredential`);
  }
  if (shared || program.interactiveMode === "Always" || (interactive && stderr !== "")) share(stdout, program, cluster);
  return login;
}
