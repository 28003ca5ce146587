// A task as the inputs of @pulumi/command's `local.Command`. It loads no Pulumi, so that `diff` can compare them.

import { relative, resolve } from "node:path";
import { shellQuote } from "../core/exec.ts";
import { type MarkedText, secretText } from "../core/secret.ts";
import type { PlannedUnit } from "../model/plan.ts";
import { MASKING_VARIABLE } from "../model/resource.ts";
import type { Connection } from "../model/service.ts";
import { sshCommand, sshEnvironment } from "../model/ssh.ts";
import type { PlannedTask } from "../model/task.ts";
import type { UnitKey } from "../model/unit.ts";
import type { Folders } from "./unit.ts";

export interface CommandInputs {
  readonly create: string;
  readonly dir: string;
  readonly environment: Readonly<Record<string, MarkedText>>;
  /** It is a secret unless it is empty. */
  readonly stdin: string;
  readonly logging: "none" | "stdoutAndStderr";
}

/** The tasks whose output the program reads. Keeping it passes it in a variable, which a long output would not fit. */
export const keepOutputOf = new Set<UnitKey>();

export const isMarked = ({ secrets }: MarkedText): boolean => secrets.length > 0;

const hasSecrets = ({ environment, host, program }: PlannedTask & Pick<PlannedUnit, "program">): boolean =>
  Object.values(environment).some(isMarked) ||
  program?.hidden !== undefined ||
  host?.connection.becomePassword !== undefined;

/** The shell reads the password itself: were sudo not to ask for it, it would be run as a command. */
const SUDO_WITH_PASSWORD = `IFS= read -r p; printf '%s\\n' "$p" | sudo -S -p '' -v && sudo -n sh -s; exit $?`;

function remoteShell({ become, becomePassword }: Connection): string {
  if (!become) return "sh -s";
  return `sh -c ${shellQuote(becomePassword ? SUDO_WITH_PASSWORD : "sudo -n sh -s")}`;
}

/** What the host's shell reads. Variables go this way so that they are on no command line. */
function remoteScript({ run, dir, environment }: PlannedTask, { become, becomePassword }: Connection): string {
  return [
    ...(become && becomePassword ? [becomePassword.text] : []),
    ...Object.entries(environment).map(([name, { text }]) => `export ${name}=${shellQuote(text)}`),
    ...(dir === undefined ? [] : [`cd -- ${shellQuote(dir)} || exit`]),
    `exec sh -c ${shellQuote(run)} </dev/null\n`,
  ].join("\n");
}

/** The command provider quotes a failed command's output. specwave masks that, but bare `pulumi` would not. */
const SILENT_UNLESS_MASKED = `[ -n "$${MASKING_VARIABLE}" ] || exec >/dev/null 2>&1\n`;

/** The same for a task whose output the program reads. It is printed only once the command has succeeded. */
const withOutputLast = (line: string): string => `set -- ${shellQuote(line)}
[ -z "$${MASKING_VARIABLE}" ] || exec /bin/sh -c "$1"
output=$(/bin/sh -c "$1" 2>/dev/null && echo .) && printf %s "\${output%.}"`;

function commandLine(task: PlannedTask, isRead: boolean): string {
  const { run, host } = task;
  const line = host ? [...sshCommand(host.connection), remoteShell(host.connection)].map(shellQuote).join(" ") : run;
  if (!hasSecrets(task)) return line;
  return isRead ? withOutputLast(line) : SILENT_UNLESS_MASKED + line;
}

const keyVariables = (connection: Connection): CommandInputs["environment"] =>
  Object.fromEntries(Object.entries(sshEnvironment(connection)).map(([name, key]) => [name, secretText(key)]));

export function commandInputs(task: PlannedTask, { root, program }: Folders, isRead = false): CommandInputs {
  const { dir = ".", host, environment } = task;
  return {
    create: commandLine(task, isRead),
    dir: relative(program, resolve(root, host ? "." : dir)) || ".",
    environment: host ? keyVariables(host.connection) : environment,
    stdin: host ? remoteScript(task, host.connection) : "",
    // Pulumi would print the output as it is, and a command that is given a secret may echo it.
    logging: hasSecrets(task) ? "none" : "stdoutAndStderr",
  };
}
