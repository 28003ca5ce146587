import { randomBytes } from "node:crypto";
import { posix } from "node:path";
import { trySplitWords } from "../../core/words.ts";
import { type Script, sh } from "../../hosts/script.ts";
import { fail } from "./define.ts";
import { changePermissions, chmod, differences, parseStat, STAT_FORMAT } from "./file-stat.ts";
import type { Found, HostFile, ModuleHost, WriteOptions, Written } from "./host.ts";
import { labelChanges } from "./labels.ts";
import { printContent } from "./shell.ts";

export const CHUNK_BYTES = 3 << 20;
export const NEW_FILE = { type: "file", mode: 0o644, uid: -1, gid: -1, owner: "", group: "" } as const;

/** The draft lies beside the file, so that the rename is atomic, and only its writer can read it until it is whole. */
export async function replaceFile(
  host: ModuleHost,
  { path, stat }: Found,
  source: Buffer | HostFile,
  options: WriteOptions,
): Promise<Pick<Written, "stat" | "backup">> {
  const folder = posix.dirname(path);
  // Some validators go by the extension.
  const draft = posix.join(
    folder,
    `.specwave-${randomBytes(6).toString("hex")}${options.validate ? posix.extname(path) : ""}`,
  );
  const validator = options.validate ? validatorOf(options.validate, draft) : undefined;
  const me = await host.link.identity();
  const old = stat?.type === "file" ? stat : undefined;
  const base = old ?? { ...NEW_FILE, mode: 0o666 & ~me.umask };
  const changes = differences(base, options, me.umask);
  const isLarge = Buffer.isBuffer(source) && source.length > CHUNK_BYTES;
  const discard = sh`rm -f -- ${draft}`;
  const guarded = (scripts: readonly (Script | false | undefined)[]): Script =>
    sh`trap ${discard.code} EXIT
        ${scripts.filter((each): each is Script => Boolean(each))}
        trap - EXIT`;
  const start = sh`${options.parents && sh`[ -d ${folder} ] || mkdir -p -- ${folder}`}
      [ -d ${folder} ] || { echo ${`the folder ${folder} does not exist`} >&2; exit 1; }
      umask 077; set -C; : >${draft}`;
  const fill = [
    !isLarge &&
      (Buffer.isBuffer(source) ? sh`${printContent(source)} >>${draft}` : sh`cat -- ${source.path} >>${draft}`),
    // Only root can give a file away. Ansible goes on without, and so do we.
    old &&
      sh`chown ${`${old.uid}:${old.gid}`} -- ${draft} 2>/dev/null || chgrp ${old.gid} -- ${draft} 2>/dev/null || true`,
    ...changePermissions(draft, { ...base, mode: 0 }, { ...changes, mode: undefined }),
    chmod(changes.mode ?? base.mode, draft),
    old && me.hasSelinux && sh`chcon --reference=${path} -- ${draft} || true`,
  ];
  const finish = [
    sh`mv -f -T -- ${draft} ${path} ${options.unsafe_writes && sh`|| { cat -- ${draft} >|${path}; ${discard}; }`}`,
    !old && me.hasSelinux && sh`restorecon -- ${path} || true`,
    sh`stat -c ${STAT_FORMAT} -- ${path}`,
  ];
  const send = async (scripts: readonly (Script | false | undefined)[]): Promise<string> => {
    const { rc, stdout, stderr } = await host.script(guarded(scripts));
    return rc === 0 ? stdout : fail(`cannot write ${path}: ${stderr.trim().replaceAll(draft, path)}`);
  };
  const backsUp = options.backup && (old || (stat && (await host.stat(path, { follow: true }))?.type === "file"));
  let backup: string | undefined;
  let report: string;
  if (!isLarge && !validator && !backsUp) report = await send([start, ...fill, ...finish]);
  else {
    try {
      if (isLarge) await send([start]).then(() => host.upload(draft, source));
      await send([!isLarge && start, ...fill]);
      const verdict = validator && (await host.run(validator));
      if (verdict?.rc)
        fail("failed to validate", { exit_status: verdict.rc, stdout: verdict.stdout, stderr: verdict.stderr });
      if (backsUp) backup = await host.backUp(path);
      report = await send(finish);
    } catch (error) {
      await host.script(discard).catch(() => {});
      throw error;
    }
  }
  const labels = await labelChanges(host, path, options);
  if (labels.length > 0) await host.alter(`set the attributes of ${path}`, sh`${labels}`);
  return { stat: parseStat(report), backup };
}

function validatorOf(command: string, draft: string): string[] {
  if (!command.includes("%s")) fail(`validate must hold %s: ${command}`);
  const words = trySplitWords(command) ?? fail("a quote in validate is never closed");
  return words.map((word) => word.replace(/%[s%]/g, (code) => (code === "%s" ? draft : "%")));
}
