// Adds a spec's `files` to what the service installs on one host, and refuses what does not fit together.
import { homeOf, isPackage, type PlannedFile } from "../../model/service.ts";
import type { ServiceCatalog } from "./catalog.ts";
import { extraFile } from "./files.ts";
import { type HostReader, type Installation, installationOf } from "./host.ts";

const isWithin = (folder: string, path: string): boolean => `${path}/`.startsWith(`${folder}/`);

/** The paths that an artifact fills. Nothing else is written there, as a link in an archive could lead anywhere. */
function artifactPaths({ artifact }: Installation): string[] {
  return artifact && !isPackage(artifact)
    ? ["current", "releases"].map((name) => `${homeOf(artifact.name)}/${name}`)
    : [];
}

function tryClashOf({ path }: PlannedFile, installation: Installation): string | undefined {
  const taken = [...installation.files.map((file) => file.path), ...artifactPaths(installation)];
  return (
    taken.find((other) => isWithin(other, path) || isWithin(path, other)) ??
    installation.directories?.find((directory) => isWithin(path, directory.path))?.path
  );
}

/** A package's unit is not known here, so it is trusted to reload. */
function canReload({ files, job }: Installation): boolean {
  const units = files.filter(({ role }) => role === "unit");
  const reloads = ({ path, content }: PlannedFile): boolean =>
    path.endsWith(".conf") || /^\s*(ExecReload\s*=\s*\S|Type\s*=\s*notify-reload)/m.test(content.text);
  return !job && units.length > 0 && units.every(reloads);
}

export function buildHost(
  host: HostReader,
  catalog: ServiceCatalog,
  isOwn: boolean,
  keys: readonly string[],
): Installation {
  const { reader } = host;
  const before = reader.problems.length;
  const installation: Installation = isOwn ? installationOf(host, catalog) : { packages: [], files: [] };
  const isSound = reader.problems.length === before;
  for (const { path } of installation.directories ?? []) {
    const filled = artifactPaths(installation).find((folder) => isWithin(folder, path));
    if (filled)
      reader.refuse(["directories", path], `lies in ${filled}, which the artifact fills`, "give it another path");
  }
  const group = installation.account?.group;
  for (const key of keys) {
    const extra = reader.shared(`file ${JSON.stringify([key, group])}`, () => extraFile(reader, catalog, key, group));
    if (!extra) continue;
    const { file, source } = extra;
    const clash = tryClashOf(file, installation);
    if (clash)
      reader.refuse(["files", key], `clashes with ${clash}, which this service also writes`, "give it another path");
    else installation.files = [...installation.files, file];
    if (file.blob && source) installation.sources = { ...installation.sources, [file.blob.sha256]: source };
    if (file.onChange !== "reload" || !isSound || canReload(installation)) continue;
    const [fault, hint] = isOwn
      ? ["the service's unit has no exec.reload", "set exec.reload, or choose restart or none"]
      : ["the file goes to hosts that do not run the service", "remove on_change"];
    reader.refuse(["files", key, "on_change"], `is reload, but ${fault}`, hint);
  }
  return installation;
}
