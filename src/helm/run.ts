import { rmSync } from "node:fs";
import { join } from "node:path";
import { SpecwaveError } from "../core/errors.ts";
import { type ExecOptions, exec, tryFindProgram } from "../core/exec.ts";
import { log } from "../core/log.ts";
import { scratchFolder, scratchPath } from "../core/scratch.ts";
import { HelmError } from "../model/helm-error.ts";

const NEEDS_HELM_4 = "install Helm 4 and put it on PATH; `specwave doctor` says how";
/** Told to stop, Helm first records its failure, and would wait for ever on an API server that does not answer. */
const GRACE_MS = 30_000;

/** Keeps Helm to the cluster that we resolved, and out of the user's own folders. */
function baseEnvironment(): Record<string, string | undefined> {
  const inherited = Object.keys(process.env).filter((name) => /^HELM_(KUBE|DRIVER|NAMESPACE|DEBUG)/.test(name));
  const cache = join(scratchFolder(), "cache");
  return {
    ...Object.fromEntries(inherited.map((name) => [name, undefined])),
    // Helm lives for a moment, and by default spends a quarter of it collecting garbage.
    GOGC: process.env.GOGC ?? "400",
    GOMEMLIMIT: process.env.GOMEMLIMIT ?? "512MiB",
    HELM_CACHE_HOME: cache,
    HELM_CONTENT_CACHE: join(cache, "content"),
    HELM_REPOSITORY_CACHE: join(cache, "repository"),
    HELM_REPOSITORY_CONFIG: join(cache, "no-repositories.yaml"),
    KUBECACHEDIR: join(cache, "kube"),
    KUBECONFIG: join(cache, "no-kubeconfig"),
  };
}

/** The error itself, without the log lines before it and the advice about flags that our users cannot pass. */
function errorText(stderr: string): string {
  const start = stderr.search(/^Error: /m);
  return stderr
    .slice(Math.max(start, 0))
    .replace(/^Error: ((INSTALLATION|UPGRADE) FAILED: )?/, "")
    .replace(/^Use --debug flag.*$/m, "")
    .trim();
}

/** Runs Helm and gives what it printed. Arguments are logged and visible to other users: no secret may be one. */
export async function runHelm(args: readonly string[], options: ExecOptions = {}): Promise<string> {
  const helm = tryFindProgram("helm");
  if (!helm) throw new SpecwaveError({ message: "cannot run helm: it is not on PATH", hint: NEEDS_HELM_4 });
  if (options.signal?.aborted) throw new HelmError("interrupted");
  log.debug(`helm ${args.join(" ")}`);
  const pidFile = scratchPath(".pid");
  const { code, stdout, stderr } = await exec("/bin/sh", ["-c", 'echo $$ >"$0"; exec "$@"', pidFile, helm, ...args], {
    ...options,
    graceMs: GRACE_MS,
    // Helm takes a chart's name for a path if the current folder has one like it.
    cwd: scratchFolder(),
    env: { ...baseEnvironment(), ...options.env },
  });
  rmSync(pidFile, { force: true });
  if (code === 0) return stdout;
  if (options.signal?.aborted) throw new HelmError("interrupted");
  if (stderr.includes("unknown flag")) throw new SpecwaveError({ message: `${helm} is too old`, hint: NEEDS_HELM_4 });
  // `repo update` gives its cause with its progress, and then only says that it failed.
  const cause = /^\.\.\.Unable to get an update from .*\n\t(.*)/m.exec(stdout)?.[1];
  if (code !== null) throw new HelmError(cause ?? errorText(stderr));
  throw new HelmError(options.timeoutMs ? `no answer within ${options.timeoutMs / 1000}s` : "Helm was killed");
}

/** Flags from an object. `false` and `undefined` leave a flag out, and a value can never be read as a flag. */
export function helmFlags(flags: Readonly<Record<string, string | number | boolean | undefined>>): string[] {
  return Object.entries(flags)
    .filter(([, value]) => value !== undefined && value !== false)
    .map(([name, value]) => (value === true ? `--${name}` : `--${name}=${value}`));
}
