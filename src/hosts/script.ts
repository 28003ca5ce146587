import { shellQuote } from "../core/exec.ts";

/** Shell code. Only `sh` makes it, so text from elsewhere is never taken for code. */
export interface Script {
  readonly code: string;
}

/** Text becomes one word and a list of texts a word each. Scripts go in as they are, a list of them line by line. */
type Part = string | number | Script | readonly string[] | readonly Script[] | false | undefined;

/** Tags a template as POSIX shell code, and quotes all that is put into it. */
export function sh(template: TemplateStringsArray, ...parts: readonly Part[]): Script {
  return { code: String.raw(template, ...parts.map(codeOf)) };
}

function codeOf(part: Part): string {
  if (part === false || part === undefined) return "";
  if (typeof part !== "object") return shellQuote(String(part));
  if ("code" in part) return part.code;
  return part.map(codeOf).join(typeof part[0] === "string" ? " " : "\n");
}

/** Prints these bytes. `printf` is built into the shell, so they are on no command line. */
export function printBytes(bytes: Buffer | string): Script {
  return sh`printf %s ${Buffer.from(bytes).toString("base64")} | base64 -d`;
}

const LOCKS = "/run/specwave";

/** Holds a lock to the end of the script. A step outlives a run that is killed, and the next run must wait for it. */
export function holdLock(name: string): Script {
  const complaint = `a step of another run is still at work here: \`fuser -v ${LOCKS}/${name}\` names it`;
  return sh`[ -d ${LOCKS} ] || mkdir -p -m 700 ${LOCKS}
    exec 9>${`${LOCKS}/${name}`}
    flock -w 60 9 || { echo ${complaint}; exit 1; }`;
}

/** Runs a script while no other script uses the same part of the host. What it starts does not inherit the locks. */
export function exclusively(part: "accounts" | "packages" | "files", script: Script): Script {
  // Without the `exit`, dash runs the inner subshell in the outer one's process, and so closes the lock at once.
  return sh`[ -d ${LOCKS} ] || mkdir -p -m 700 ${LOCKS}
    (
      flock 8
      (
        ${script}
      ) 8>&- 9>&-
      exit $?
    ) 8>${`${LOCKS}/${part}`}`;
}

export const TIMED_OUT = 124;

/** Goes before a program, and ends it when its time is up. The exit code is then `TIMED_OUT`. */
export const timeLimit = (seconds: number): Script => sh`"$(command -v timeout)" -k 1 ${seconds}`;

/** Runs a user's shell command. It travels in the environment, which unlike a command line only root can read. */
export function userCommand(command: string, variables: ReadonlyMap<string, string>, seconds?: number): Script {
  // `command` keeps a name that is read-only in this shell, such as UID, from ending it.
  const exports = [...variables].map(([name, value]) => sh`command export ${`${name}=${value}`} 2>/dev/null || true`);
  return sh`(
    set -- ${seconds !== undefined && timeLimit(seconds)} /bin/sh -c 'eval "$SPECWAVE_COMMAND"'
    ${exports}
    export ${`SPECWAVE_COMMAND=unset SPECWAVE_COMMAND; ${command}`}
    exec "$@" 9>&-
  )`;
}

/** Prints the output of a command as one line that `parseReport` finds among whatever else the host prints. */
export function report(key: string, command: Script): Script {
  return sh`printf '\n@%s ' ${key}; { ${command}; } | base64 -w 0; echo`;
}

/** The rest of the output. A report may hold a secret file in base64, which no mask would catch. */
export const withoutReport = (output: string): string => output.replace(/^@\S+ [A-Za-z0-9+/=]*/gm, "");

export function parseReport(output: string): Map<string, Buffer> {
  const lines = output.matchAll(/^@(\S+) (.*)$/gm);
  return new Map([...lines].map(([, key = "", value = ""]) => [key, Buffer.from(value, "base64")]));
}
