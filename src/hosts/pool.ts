import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import type { Connection } from "../model/service.ts";
import { RemoteShell, ShellError } from "./shell.ts";

/** By default sshd, on a jump host too, starts to drop connections at ten logins in progress. */
const LOGINS_AT_ONCE = 8;
const LOGIN_ATTEMPTS = 3;
const WAS_DROPPED = /exchange_identification|Connection (reset|closed) by/;
/** For this long a host that did not answer is not tried again, so that each caller does not wait for it in turn. */
const REMEMBER_FAILURE_MS = 30_000;

const shells = new Map<string, Promise<RemoteShell>>();
const started = new Set<RemoteShell>();
const inTurn = pLimit(LOGINS_AT_ONCE);
let run = 0;

/** Gives the one shell that a run has on this host. One that was lost is opened again. */
export async function shellFor(connection: Connection, root: string): Promise<RemoteShell> {
  const { type, address, port, user, privateKeyFile, sshArgs, become, becomePassword } = connection;
  const key = JSON.stringify([root, type, address, port, user, privateKeyFile, sshArgs, become, becomePassword?.text]);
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
  opening.catch(() => setTimeout(() => forget(opening), REMEMBER_FAILURE_MS).unref());
  return opening;
}

/** Ends a run. An idle connection never keeps the process alive, but one that is still logging in does. */
export function closeConnections(): void {
  for (const shell of started) shell.close();
  started.clear();
  shells.clear();
  run++;
}

function logIn(connection: Connection, root: string): Promise<RemoteShell> {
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
