import { SpecwaveError } from "../../core/errors.ts";
import { type ExecOptions, type ExecResult, exec } from "../../core/exec.ts";
import { log } from "../../core/log.ts";
import { MASK } from "../../core/secret.ts";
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

function tryFindHolders(output: string): string[] | undefined {
  if (/Another update is currently in progress/i.test(output)) return ["another update in Pulumi Cloud"];
  if (!/stack is currently locked/.test(output)) return undefined;
  const holders = [...output.matchAll(/created by (\S+) \(pid (\d+)\) at (\S+)/g)];
  return holders.length > 0
    ? holders.map(([, who, pid, time]) => `${who} (pid ${pid}, since ${time})`)
    : ["another run"];
}

const HINTS: readonly (readonly [RegExp, string])[] = [
  [/incorrect passphrase/, "set PULUMI_CONFIG_PASSPHRASE as it was when this stack was first deployed"],
  [/passphrase must be set/, "the state's secrets are encrypted with it; everyone who shares the state needs the same"],
  [
    /ACCESS_TOKEN must be set/,
    "Pulumi takes a URL that it does not know for Pulumi Cloud's: postgres:// needs a recent Pulumi",
  ],
  [/pulumi-language-nodejs/, "this project has a program of its own, which needs a Pulumi with its Node.js host"],
];

/** Pulumi quotes its backend's URL, and does not always hide the password. */
const hidePasswords = (text: string): string =>
  text.replace(/(:\/\/[^\s:/@]*:)\S+(?=@)/g, `$1${MASK}`).replace(/([?&]\w*password=)[^\s&"]+/g, `$1${MASK}`);

/** What Pulumi printed on failing, as an error for the user. */
export function pulumiError({ stack }: Workspace, output: string): SpecwaveError {
  const holders = tryFindHolders(output);
  if (holders) return new Locked(stack, holders);
  const message = `pulumi: ${
    hidePasswords(output)
      .trim()
      .replace(/^error: /gm, "") || "it ended without saying why"
  }`;
  return new SpecwaveError({ message, hint: HINTS.find(([pattern]) => pattern.test(output))?.[1] });
}

export const pulumiArguments = (args: readonly string[]): string[] => [...args, "--non-interactive", "--color=never"];

export const pulumiEnvironment = ({ env }: Workspace): Record<string, string> => ({
  PULUMI_SKIP_UPDATE_CHECK: "true",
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
