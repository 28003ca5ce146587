// Scripts that bring a large file onto a host, in constant memory.
import { type Script, sh } from "./script.ts";

/** Writes a file at the path that it is given. */
export type Fetch = (path: string) => Script;

/** For a script that `Host.stream` runs. */
export const fromInput: Fetch = (path) => sh`cat >${path}`;

export const fromPath =
  (source: string): Fetch =>
  (path) =>
    sh`cp --reflink=auto -- ${source} ${path}`;

const STALLED_SECONDS = 60;

/** The URL goes in on standard input, as it may be secret. It holds no quote, backslash or space. */
export const fromUrl =
  (url: string): Fetch =>
  (path) =>
    sh`if command -v curl >/dev/null; then
      printf 'url = "%s"\n' ${url} | curl -q -fsSgL --proto =http,https --retry 2 --connect-timeout ${STALLED_SECONDS} \
        --speed-limit 1 --speed-time ${STALLED_SECONDS} -o ${path} -K -
    elif command -v wget >/dev/null; then
      printf '%s\n' ${url} | wget -nv -t 3 -T ${STALLED_SECONDS} -O ${path} -i -
    else echo 'a url needs curl or wget on the host'; exit 1; fi`;

export function fetchChecked(fetch: Fetch, path: string, sha256: string): Script {
  return sh`${fetch(path)}
    sum=$(sha256sum <${path} | cut -c 1-64)
    if [ "$sum" != ${sha256} ]; then
      echo "wrong sha256: it is $sum, and should be "${sha256}
      if head -c 512 ${path} | grep -aqiE '<(!doctype )?html'; then echo 'what came is a web page, such as a login form'; fi
      exit 1
    fi`;
}

/** Runs a script with a folder that only root can enter. It is gone afterwards, or else when it is next needed. */
export function withScratch(folder: string, script: Script): Script {
  const remove = sh`rm -rf -- ${folder}`;
  return sh`${remove}
    trap ${remove.code} EXIT
    trap 'exit 1' HUP PIPE TERM
    mkdir -p -m 700 -- ${folder}
    ${script}`;
}
