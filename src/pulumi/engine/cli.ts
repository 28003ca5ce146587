import { SpecwaveError } from "../../core/errors.ts";
import { type ExecOptions, type ExecResult, exec } from "../../core/exec.ts";
import { log } from "../../core/log.ts";
import { MASK } from "../../core/secret.ts";
import { MESSAGES, withoutGrpcProxy } from "../internals.ts";
import { isCutShort, readLocalLocks, statePath } from "./local-state.ts";
import type { Workspace } from "./workspace.ts";

/** Another run holds the stack's lock, or held it when it was killed. */
export class Locked extends SpecwaveError {
  constructor(
    stack: string,
    readonly holders: readonly string[],
  ) {
    super({
      message: `the stack ${stack} is locked by ${holders.join(" and by ")}`,
      hint: "wait for that run, with --lock-timeout if you like; if it was killed, run `specwave unlock`",
    });
  }
}

/** The state cannot be read, or Pulumi refuses to use it. */
export class DamagedState extends SpecwaveError {
  constructor(
    workspace: Workspace,
    readonly fault: string,
  ) {
    const path = statePath(workspace);
    super({
      message: `the state of the stack ${workspace.stack}${path ? ` (${path})` : ""} is damaged: ${fault}`,
      hint: `run \`specwave repair -s ${workspace.fullName}\`, which touches nothing that is deployed`,
    });
  }
}

function tryFindHolders(output: string): string[] | undefined {
  if (MESSAGES.lockedInCloud.test(output)) return ["another update in Pulumi Cloud"];
  if (!MESSAGES.locked.test(output)) return undefined;
  const holders = [...output.matchAll(MESSAGES.lockHolder)];
  return holders.length > 0
    ? holders.map(([, who, pid, time]) => `${who} (pid ${pid}, since ${time})`)
    : ["another run"];
}

const HINTS: readonly (readonly [RegExp, string])[] = [
  [MESSAGES.wrongPassphrase, "set PULUMI_CONFIG_PASSPHRASE as it was when this stack was first deployed"],
  [MESSAGES.noPassphrase, "the state's secrets are encrypted with it; everyone who shares the state needs the same"],
  [
    MESSAGES.noAccessToken,
    "Pulumi takes a URL that it does not know for Pulumi Cloud's: postgres:// needs a recent Pulumi",
  ],
  [MESSAGES.noLanguageHost, "this project has a program of its own, which needs a Pulumi with its Node.js host"],
];

/** Pulumi quotes its backend's URL, and does not always hide the password. */
const hidePasswords = (text: string): string =>
  text.replace(/(:\/\/[^\s:/@]*:)\S+(?=@)/g, `$1${MASK}`).replace(/([?&]\w*password=)[^\s&"]+/g, `$1${MASK}`);

/** What Pulumi printed on failing, as an error for the user. */
export function pulumiError(workspace: Workspace, output: string): SpecwaveError {
  const holders = tryFindHolders(output);
  if (holders) return new Locked(workspace.stack, holders);
  if (isCutShort(workspace)) return new DamagedState(workspace, "its file is cut short, or is not a state");
  const text = hidePasswords(output)
    .trim()
    .replace(/^error: /gm, "");
  const damage = text.split("\n").find((line) => MESSAGES.damaged.test(line));
  if (damage) return new DamagedState(workspace, damage);
  // Pulumi cannot say who holds a lock whose file was cut short.
  const cutLocks = readLocalLocks(workspace)?.filter(({ isWhole }) => !isWhole) ?? [];
  if (cutLocks.length > 0)
    return new Locked(
      workspace.stack,
      cutLocks.map(({ holder }) => holder),
    );
  const message = `pulumi: ${text || "it ended without saying why"}`;
  return new SpecwaveError({ message, hint: HINTS.find(([pattern]) => pattern.test(output))?.[1] });
}

export const pulumiArguments = (args: readonly string[]): string[] => [...args, "--non-interactive", "--color=never"];

export const pulumiEnvironment = ({ env }: Workspace): Record<string, string> => ({
  PULUMI_SKIP_UPDATE_CHECK: "true",
  ...withoutGrpcProxy(),
  ...env,
});

/** Runs a `pulumi` command that needs no engine. */
export function tryPulumi(
  workspace: Workspace,
  args: readonly string[],
  options: ExecOptions = {},
): Promise<ExecResult> {
  log.debug(`pulumi ${args.join(" ")}`);
  return exec("pulumi", pulumiArguments(args), {
    ...options,
    cwd: workspace.folder,
    env: pulumiEnvironment(workspace),
  });
}

/** The same, throwing on failure. Gives what it printed. */
export async function pulumi(
  workspace: Workspace,
  args: readonly string[],
  options: ExecOptions = {},
): Promise<string> {
  const { code, stdout, stderr } = await tryPulumi(workspace, args, options);
  if (code !== 0) throw pulumiError(workspace, stderr);
  return stdout;
}
