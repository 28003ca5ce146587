// Scripts that take a service's units and files off a host.
import { posix } from "node:path";
import { deleteFile } from "../../hosts/files.ts";
import { exclusively, type Script, sh } from "../../hosts/script.ts";
import { stopUnit } from "../../hosts/systemd.ts";
import { type Claim, claimed, isClaimedByAnother } from "./record.ts";

/** The folders that specwave made for a file of a service's own, the innermost first. */
function foldersFor(path: string): string[] {
  const [, inner, outer] = /^((\/etc\/[^/]+)(?:\/[^/]+)?)\/(?:environment|secrets)$/.exec(path) ?? [];
  if (inner && outer) return [inner, outer];
  return path.endsWith(".service.d/specwave.conf") ? [posix.dirname(path)] : [];
}

/** Deletes files, but for those that another service has claimed. */
export function deleteFiles(service: string, paths: readonly string[]): Script {
  const folders = paths.flatMap(foldersFor);
  return sh`${paths.map((path) => sh`${isClaimedByAnother(service, `file:${path}`)} || ${deleteFile(path)}`)}
    ${folders.length > 0 && sh`rmdir -- ${folders} 2>/dev/null || true`}`;
}

/**
 * Stops units, then deletes files. No other service looks at claims between that and `afterFiles`.
 * After a rename that was given up halfway, another service may have taken a unit over.
 */
export function withdraw(service: string, claims: readonly Claim[], afterFiles: Script = sh`true`): Script {
  const units = claims.filter((claim) => /^(unit|job):/.test(claim));
  const stop = (claim: Claim): Script =>
    sh`if ! ${isClaimedByAnother(service, claim)}; then ${stopUnit(claim.replace(/^\w+:/, ""))}; fi`;
  return sh`${units.map(stop)}
    ${exclusively("files", sh`${[deleteFiles(service, claimed("file", claims)), afterFiles]}`)}
    ${units.length > 0 && sh`systemctl daemon-reload`}`;
}
