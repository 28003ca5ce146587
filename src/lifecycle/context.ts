import { execFileSync } from "node:child_process";
import { createHmac } from "node:crypto";
import { userInfo } from "node:os";
import type { HandlerContext, StepEvent } from "../model/handler.ts";
import type { UnitKey } from "../model/unit.ts";

/** What is the same for every unit of a run. */
export interface RunSettings
  extends Pick<HandlerContext, "root" | "planDir" | "kube" | "vaultIds" | "signal" | "options"> {
  /** A checkout may be deployed over a newer commit. */
  readonly allowOlder?: boolean;
  note(unit: UnitKey, message: string): void;
  event(unit: UnitKey, event: StepEvent): void;
}

/** A unit's name in its stack, and its stack's in the backend. */
export interface UnitAddress {
  readonly project: string;
  readonly stack: string;
  readonly unit: UnitKey;
}

let actor: HandlerContext["actor"] | undefined;

function findUser(): string {
  const { GITHUB_ACTOR, GITLAB_USER_LOGIN, SUDO_USER, USER } = process.env;
  try {
    return GITHUB_ACTOR || GITLAB_USER_LOGIN || SUDO_USER || USER || userInfo().username;
  } catch {
    // A container may run under a user ID that has no name.
    return "unknown";
  }
}

function tryGit(root: string, args: readonly string[]): string | undefined {
  try {
    return String(execFileSync("git", ["--no-optional-locks", ...args], { cwd: root, stdio: "pipe" })).trim();
  } catch {
    return undefined;
  }
}

export function findActor(root: string): HandlerContext["actor"] {
  actor ??= {
    user: findUser(),
    commit: tryGit(root, ["rev-parse", "HEAD"]),
    dirty: Boolean(tryGit(root, ["status", "--porcelain", "--", ".", ":!.specwave"])) || undefined,
  };
  return actor;
}

/** The stamp that a unit leaves on what it deploys. */
export const ownerOf = ({ project, stack, unit }: UnitAddress): string => `${project}/${stack}/${unit}`;

const fingerprintOf = (key: string, secret: string): string =>
  createHmac("sha256", key).update(secret).digest("hex").slice(0, 32);

export const standInOf = (key: string, secret: string): string => `[secret ${fingerprintOf(key, secret).slice(0, 8)}]`;

export function createContext(
  run: RunSettings,
  address: UnitAddress,
  key: string,
  staying: ReadonlySet<UnitKey> | undefined,
): HandlerContext {
  const { unit } = address;
  const { root, planDir, kube, vaultIds, signal, options } = run;
  return {
    root,
    planDir,
    kube,
    vaultIds,
    signal,
    options,
    owner: ownerOf(address),
    get staying() {
      return staying && [...staying].map((each) => ownerOf({ ...address, unit: each }));
    },
    get actor() {
      return findActor(root);
    },
    fingerprint: (secret) => fingerprintOf(key, secret),
    standIn: (secret) => (options.reveal ? secret : standInOf(key, secret)),
    note: (message) => run.note(unit, message),
    event: (event) => run.event(unit, event),
  };
}
