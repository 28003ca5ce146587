// A drop-in is a file that adds to a systemd unit, or overrides its settings.
import { posix } from "node:path";
import type { FileContent } from "./files.ts";
import { type Script, sh } from "./script.ts";

/** Where `systemctl edit` and `systemctl set-property` write. The folders in /usr are the distribution's. */
const FOLDERS = [
  "/etc/systemd/system",
  "/run/systemd/system",
  "/etc/systemd/system.control",
  "/run/systemd/system.control",
];

export interface DropIn extends FileContent {
  /** It was written after the file that `reportDropIns` was given. */
  readonly isNewer: boolean;
}

/** Reports the drop-ins of this unit alone that no package owns, whether or not systemd has loaded them. */
export function reportDropIns(unit: string, newerThan: string): Script {
  return sh`count=0
    for path in ${{ code: FOLDERS.map((folder) => sh`${`${folder}/${unit}.d`}/*.conf`.code).join(" ") }}; do
      [ -f "$path" ] || continue
      if { dpkg-query -S "$path" || rpm -qf "$path"; } >/dev/null 2>&1; then continue; fi
      count=$((count + 1)) age=older
      if [ "$path" -nt ${newerThan} ]; then age=newer; fi
      printf '\n@drop-in:%s:%s ' ${unit} $count
      { stat -L --printf "$age:%04a:%U:%G:%n\0" -- "$path"; cat -- "$path"; } 2>/dev/null | base64 -w 0; echo
    done`;
}

export function dropInsIn(answers: ReadonlyMap<string, Buffer>, unit: string): DropIn[] {
  const reports = [...answers].filter(([key, value]) => key.startsWith(`drop-in:${unit}:`) && value.includes(0));
  return reports.map(([, value]) => {
    const end = value.indexOf(0);
    const [age, mode = "", owner = "", group = "", ...path] = value.toString("utf8", 0, end).split(":");
    return { path: path.join(":"), bytes: value.subarray(end + 1), mode, owner, group, isNewer: age === "newer" };
  });
}

/** Deletes drop-ins, and the folders that this leaves empty. The unit takes it up with its next restart. */
export function deleteDropIns(paths: readonly string[]): Script {
  return sh`rm -f -- ${paths}
    rmdir -- ${paths.map((path) => posix.dirname(path))} 2>/dev/null || true
    systemctl daemon-reload`;
}
