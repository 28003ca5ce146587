import type { PlannedDirectory, PlannedHost } from "../../model/service.ts";
import { modeOf, pathOf } from "./files.ts";
import { ACCOUNT_NAME } from "./names.ts";
import type { SpecReader } from "./reader.ts";

/** A host would break if one of these were given to a service's user. */
const OF_THE_SYSTEM =
  /^\/(bin|boot|dev|etc(\/(ssh|systemd(\/system)?))?|home|lib(32|64)?|opt|proc|root|run|sbin|sys|tmp|usr(\/local)?(\/(s?bin|lib(64)?|share))?|var(\/(lib|log|cache|run|spool|tmp|lib\/specwave(\/.*)?))?)$/;

/** Each after the one that holds it. */
export function directoriesOf(reader: SpecReader, account: PlannedHost["account"]): PlannedDirectory[] {
  const directories = new Map<string, PlannedDirectory>();
  for (const key of reader.keys(["directories"])) {
    const entry = ["directories", key] as const;
    const path = pathOf(reader, ["directories", key.replace(/(?<=.)\/$/, "")]);
    const mode = modeOf(reader, [...entry, "mode"]) ?? "0750";
    const owner = reader.name([...entry, "owner"], ACCOUNT_NAME) ?? account?.user ?? "root";
    const group = reader.name([...entry, "group"], ACCOUNT_NAME) ?? account?.group ?? "root";
    if (path === undefined) continue;
    if (OF_THE_SYSTEM.test(path))
      reader.refuse(entry, "belongs to the system", "name a directory of the service's own");
    else if (directories.has(path)) reader.refuse(entry, `names ${path} a second time`);
    else directories.set(path, { path, mode, owner, group });
  }
  return [...directories.values()].sort((a, b) => (a.path < b.path ? -1 : 1));
}
