import { resolve } from "node:path";
import { type DataMap, fromPlain } from "../../core/data.ts";
import { type Origin, SpecwaveError } from "../../core/errors.ts";
import { displayPath, readBytes } from "../../core/files.ts";
import type { PlannedPlaybook } from "../../model/play.ts";
import type { ServiceCatalog } from "../../specs/build/catalog.ts";
import { PlayReads } from "../../specs/build/play-reads.ts";
import { playSetting } from "../../specs/build/play-setting.ts";

type Names = string | readonly string[];

export interface PlaybookSettings {
  readonly tags?: Names;
  readonly skipTags?: Names;
  readonly limit?: Names;
  readonly vars?: Readonly<Record<string, unknown>>;
}

const listOf = (names: Names = []): string[] =>
  [names]
    .flat()
    .flatMap((each) => each.split(","))
    .map((each) => each.trim())
    .filter(Boolean);

export function buildPlaybook(
  name: string,
  settings: PlaybookSettings,
  catalog: ServiceCatalog,
  locate: (path: readonly string[]) => Origin,
): PlannedPlaybook {
  const { root, inventory } = catalog;
  const [playbook, file] = [resolve(root, name), displayPath(root, name)];
  readBytes(playbook, { label: file, at: locate(["playbook"]) });
  const limit = settings.limit === undefined ? undefined : [settings.limit].flat().join(",");
  const matched = limit === undefined ? inventory.hosts : inventory.match(limit, locate(["limit"]));
  if (limit !== undefined && matched.length === 0)
    throw new SpecwaveError({ at: locate(["limit"]), message: `limit "${limit}" matches no host` });
  // A play may run on this machine, which no inventory needs to name.
  const hosts = [...new Set([...matched, ...(limit === undefined ? inventory.match("localhost") : [])])];
  const vars = fromPlain(settings.vars ?? {}) as DataMap;
  return {
    file,
    tags: listOf(settings.tags),
    skipTags: listOf(settings.skipTags),
    limit,
    setting: playSetting(catalog, hosts, undefined, vars),
    inputs: new PlayReads(catalog, { playbook, vars, hosts }).inputs(),
  };
}
