import type { LogQuery } from "../model/handler.ts";
import { type Script, sh } from "./script.ts";

/** For `Host.stream`. When it follows, it ends with its input, so that nothing stays behind on the host. */
export function printJournal(
  units: readonly string[],
  { follow, sinceSeconds, lines }: Omit<LogQuery, "onLine">,
): Script {
  const since = sinceSeconds === undefined ? [] : [`--since=-${Math.ceil(sinceSeconds)}s`];
  const options = [...units.map((unit) => `--unit=${unit}`), ...since, `--lines=${lines ?? "all"}`];
  // Without --all, a line with a control character is shown as a count of bytes.
  const print = sh`journalctl --quiet --no-pager --all --no-hostname --output short-iso ${options}`;
  if (!follow) return print;
  return sh`exec 3<&0
    ${print} --follow &
    reader=$!
    { cat <&3; kill $reader; } >/dev/null 2>&1 &
    wait $reader`;
}
