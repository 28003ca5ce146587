// Runs the real helmfile. What it prints holds passwords, so none of it is logged or saved, and an error is cut short.
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { messageOf, type Origin, SpecwaveError } from "../../../core/errors.ts";
import { exec, tryFindProgram } from "../../../core/exec.ts";
import { displayPath } from "../../../core/files.ts";
import { log } from "../../../core/log.ts";
import { redact } from "../../../core/redact.ts";
import { scratchPath } from "../../../core/scratch.ts";
import { MASK } from "../../../core/secret.ts";
import { withPlugin } from "../../../helm/plugin.ts";
import { SourceCache } from "../../../sources/cache.ts";
import { openSource } from "../../../sources/open.ts";
import type { Secrecy } from "./secrecy.ts";
import { SUMS_CHARTS, writeStandIns } from "./stand-ins.ts";

const INSTALL = "install helmfile 1.3 or newer from https://github.com/helmfile/helmfile/releases, and put it on PATH";
/** helmfile's exit code when it finds no release. */
const NO_RELEASES = 3;

/** The error itself. The lines after it may quote a rendered file, or a command with its arguments. */
function errorLines(stderr: string): string[] {
  const lines = stderr.split("\n").filter((line) => !/^(WARNING|\s*$)/.test(line));
  const start = lines.findIndex((line) => /^(in \S+: |err: |Error: |panic: )/.test(line));
  const [first = "it gave no cause", ...rest] = start < 0 ? lines.slice(-1) : lines.slice(start);
  const end = rest.findIndex((line) => !/^\s+line \d+: /.test(line));
  const cause = lines.slice(0, Math.max(0, start)).filter((line) => /^(failed|could not|env )/.test(line));
  return [first, ...rest.slice(0, end < 0 ? undefined : end), ...cause.slice(0, 1)].map((line) => line.trim());
}

interface RunOptions {
  readonly cwd?: string;
  readonly input?: string;
  readonly mayFindNone?: boolean;
  /** Has each call of Helm's say what its chart's folder held. */
  readonly sumsCharts?: boolean;
}

/** One reading of a project, with a private folder for all that helmfile writes. */
export class Helmfile {
  readonly folder = scratchPath("-helmfile");
  /** Where helmfile puts the charts and files that it fetches. */
  readonly cacheFolder = join(this.folder, "cache");
  private readonly program: string;
  private readonly standIns: readonly string[];
  private readonly cache = new SourceCache();
  private files = 0;

  constructor(
    private readonly root: string,
    private readonly at: Origin,
    private readonly secrecy: Secrecy,
  ) {
    const program = tryFindProgram("helmfile");
    if (!program) throw new SpecwaveError({ at, message: "cannot run helmfile: it is not on PATH", hint: INSTALL });
    this.program = program;
    this.standIns = writeStandIns(join(this.folder, "bin"));
    mkdirSync(join(this.folder, "tmp"));
  }

  /** What helmfile has fetched is gone when the reading ends. */
  hasFetched = (path: string): boolean => path.startsWith(`${this.cacheFolder}/`);

  /** Gives the path of a new private file. */
  write(suffix: string, content: string): string {
    const path = join(this.folder, `${++this.files}${suffix}`);
    writeFileSync(path, content, { mode: 0o600 });
    return path;
  }

  /** Takes the place of the helm-secrets plugin, so that we know what is secret. */
  private async decrypt(path: string): Promise<Buffer> {
    const file = displayPath(this.root, path);
    const { bytes } = await openSource(file, { root: this.root, cache: this.cache }).catch((error: unknown) => {
      throw new SpecwaveError({ at: this.at, message: messageOf(error) });
    });
    this.secrecy.addDecrypted(bytes.toString());
    return bytes;
  }

  private failure(code: number | null, stderr: string): SpecwaveError {
    const { at, secrecy } = this;
    if (stderr.includes("unknown flag"))
      return new SpecwaveError({ at, message: `${this.program} is too old`, hint: INSTALL });
    if (code === NO_RELEASES)
      return new SpecwaveError({
        at,
        message: "helmfile finds no release for this environment",
        hint: "check the environment's name",
      });
    const [first, ...notes] = errorLines(stderr).map((line) =>
      redact(line.replaceAll(this.folder, "(temporary)").replaceAll(`${this.root}/`, ""))
        .replace(/(?<=cannot (unmarshal|construct) \S+ )`.*`/g, MASK)
        .replace(/(?<=:\/\/)[^/\s]*@/g, "")
        .replace(/(?<=[?&](sshkey|\w*token|\w*secret)=)[^&\s"]*/gi, MASK)
        .replace(/(?<=error calling \w+: ).*/, (cause) => (secrecy.mayQuoteFetched(cause) ? MASK : cause))
        .replace(/"[^"]*"/g, (quoted) =>
          secrecy.isSecret(quoted) && !/(\.(ya?ml|gotmpl)|^"stringTemplate)"$/.test(quoted) ? MASK : quoted,
        ),
    );
    return new SpecwaveError({
      at,
      message: `helmfile failed: ${first}`,
      notes,
      hint: "`helmfile template` shows its whole output",
    });
  }

  /** Gives what helmfile printed. */
  run(args: readonly string[], { cwd = this.root, input, mayFindNone, sumsCharts }: RunOptions = {}): Promise<string> {
    const answer = (_: string, [, path = ""]: readonly string[]): Promise<Buffer> => this.decrypt(path);
    return withPlugin({ name: "secrets", type: "cli/v1", version: "4.6.0", answer }, async (plugins) => {
      const temporary = join(this.folder, "tmp");
      const env = {
        ...plugins,
        TMPDIR: temporary,
        HELMFILE_TEMPDIR: undefined,
        HELMFILE_CACHE_HOME: this.cacheFolder,
        HELMFILE_UPGRADE_NOTICE_DISABLED: "1",
        HELMFILE_DEBUG: undefined,
        HELMFILE_LOG_LEVEL: undefined,
        [SUMS_CHARTS]: sumsCharts ? "1" : undefined,
      };
      const all = ["--quiet", "--no-color", "--sequential-helmfiles", ...this.standIns, ...args];
      log.debug(`helmfile ${args.join(" ")}`);
      const { code, stdout, stderr } = await exec(this.program, all, { cwd, env, input });
      if (code !== 0 && !(mayFindNone && code === NO_RELEASES)) throw this.failure(code, stderr);
      return stdout;
    });
  }

  close(): void {
    rmSync(this.folder, { recursive: true, force: true });
  }
}
