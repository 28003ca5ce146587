import { promisify } from "node:util";
import { gunzip, gzip } from "node:zlib";
import { messageOf, SpecwaveError } from "../../core/errors.ts";

/** A chart's files, by path from its folder. */
export type ChartFiles = ReadonlyMap<string, Buffer>;

/** Helm's own limit. */
const MOST_BYTES = 100 * 1024 * 1024;

/** The same files always give the same bytes. */
export async function packChart(files: ChartFiles): Promise<Buffer> {
  const { packTar } = await import("modern-tar");
  const entries = [...files].map(([path, body]) => ({
    header: { name: `chart/${path}`, size: body.length, mode: 0o644, mtime: new Date(0) },
    body,
  }));
  return promisify(gzip)(await packTar(entries));
}

export async function unpackChart(archive: Buffer, label: string): Promise<ChartFiles> {
  const { unpackTar } = await import("modern-tar");
  try {
    const entries = await unpackTar(await promisify(gunzip)(archive, { maxOutputLength: MOST_BYTES }));
    const files = entries.filter(({ header }) => header.type === "file");
    return new Map(files.map(({ header, data }) => [header.name.replace(/^[^/]*\//, ""), Buffer.from(data ?? [])]));
  } catch (error) {
    throw new SpecwaveError(`${label} is not a chart archive: ${messageOf(error)}`);
  }
}

/** The files with each packed subchart opened. */
export async function expandSubcharts(files: ChartFiles): Promise<ChartFiles> {
  const all = new Map<string, Buffer>();
  for (const [path, bytes] of files) {
    if (!/^(charts\/[^/]+\/)*charts\/[^/_.][^/]*\.tgz$/.test(path)) {
      all.set(path, bytes);
      continue;
    }
    const inner = await expandSubcharts(await unpackChart(bytes, path));
    for (const [name, content] of inner) all.set(`${path.slice(0, -".tgz".length)}/${name}`, content);
  }
  return all;
}
