import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import type { Connection } from "../model/service.ts";
import { RemoteShell, ShellError } from "./shell.ts";

/** By default sshd, on a jump host too, starts to drop connections at ten logins in progress. */
const LOGINS_AT_ONCE = 8;
const LOGIN_ATTEMPTS = 3;
const WAS_DROPPED = /exchange_identification|Connection (reset|closed) by/;
/** A host may be on its way up, so a login that failed this long ago is worth another try. */
const RETRY_AFTER_MS = 30_000;

const shells = new Map<string, Promise<RemoteShell>>();
const failedAt = new Map<string, number>();
/** The hosts that have answered in this run, and those that have had their second try. */
const answered = new Set<string>();
const retried = new Set<string>();
const started = new Set<RemoteShell>();
const inTurn = pLimit(LOGINS_AT_ONCE);
let run = 0;

function keyOf(connection: Connection, root: string): string {
  const { type, address, port, user, privateKeyFile, sshArgs, become, becomePassword } = connection;
  const keys = [privateKeyFile, connection.privateKey?.text, connection.hostKeys];
  return JSON.stringify([root, type, address, port, user, keys, sshArgs, become, becomePassword?.text]);
}

/**
 * Gives the one shell that a run has on this host. One that was lost is opened again.
 * A host that has never answered is not tried again, so that the run waits for it only once.
 */
export async function shellFor(connection: Connection, root: string): Promise<RemoteShell> {
  const key = keyOf(connection, root);
  const forget = (entry: Promise<RemoteShell>): unknown => shells.get(key) === entry && shells.delete(key);

  const known = shells.get(key);
  if (known) {
    const shell = await known;
    if (shell.isOpen) return shell;
    forget(known);
    return shellFor(connection, root);
  }
  const opening = logIn(connection, root);
  shells.set(key, opening);
  opening.then(
    () => answered.add(key),
    () => {
      if (answered.has(key)) setTimeout(() => forget(opening), RETRY_AFTER_MS).unref();
      else if (shells.get(key) === opening) failedAt.set(key, performance.now());
    },
  );
  return opening;
}

/** Gives a host that did not answer a while ago one more try in this run. An earlier step may have started it. */
export function allowSecondTry(connection: Connection, root: string): void {
  const key = keyOf(connection, root);
  const failed = failedAt.get(key);
  if (failed === undefined || retried.has(key) || performance.now() - failed < RETRY_AFTER_MS) return;
  retried.add(key);
  shells.delete(key);
}

/** Ends a run. An idle connection never keeps the process alive, but one that is still logging in does. */
export function closeConnections(): void {
  for (const shell of started) shell.close();
  for (const known of [started, shells, failedAt, answered, retried]) known.clear();
  run++;
}

/** Opens a shell that nothing else uses. */
export function logIn(connection: Connection, root: string): Promise<RemoteShell> {
  const askedIn = run;
  return inTurn(async () => {
    for (let attempt = 1; run === askedIn; attempt++) {
      const shell = new RemoteShell(connection, root);
      started.add(shell);
      try {
        await shell.ready;
        return shell;
      } catch (error) {
        const wasDropped = error instanceof ShellError && WAS_DROPPED.test(error.output);
        if (!wasDropped || attempt === LOGIN_ATTEMPTS) throw error;
        await sleep(attempt * 500);
      }
    }
    throw new ShellError("connect", "the run has ended");
  });
}
