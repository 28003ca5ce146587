// Scripts that try a port or a URL from the host itself.
import type { Probe } from "../model/service.ts";
import { type Script, sh, timeLimit } from "./script.ts";

/** The exit code of a probe for which the host has no program. */
export const NO_TOOL = 99;

export function connectScript({ host, port, timeoutSeconds }: Extract<Probe, { type: "tcp" }>): Script {
  const limit = timeLimit(timeoutSeconds);
  return sh`if command -v bash >/dev/null; then ${limit} bash -c 'exec 3<>"/dev/tcp/$1/$2"' connect ${host} ${port}
    elif command -v nc >/dev/null; then ${limit} nc -z -- ${host} ${port}
    else echo 'a tcp probe needs bash or nc on the host'; exit ${NO_TOOL}; fi`;
}

/** The URL goes in on standard input, as it may be secret. A certificate is not checked: it seldom names the address. */
export function requestScript({ type, host, port, path, timeoutSeconds }: Extract<Probe, { path: unknown }>): Script {
  const limit = timeLimit(timeoutSeconds);
  const target = path.text.replace(/[^!-~]+|["\\]/g, encodeURIComponent).replace(/^\/?/, "/");
  const url = `${type}://${host.includes(":") && !host.startsWith("[") ? `[${host}]` : host}:${port}${target}`;
  return sh`if command -v curl >/dev/null; then
      printf 'url = "%s"\n' ${url} | ${limit} curl -q -fsSgk --noproxy '*' -o /dev/null -K -
    elif command -v wget >/dev/null; then
      printf '%s\n' ${url} | ${limit} wget -nv -t 1 --no-proxy --no-check-certificate -O /dev/null -i -
    else echo 'an http probe needs curl or wget on the host'; exit ${NO_TOOL}; fi`;
}
