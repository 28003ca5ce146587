import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { readText } from "../../core/files.ts";
import { type MarkedJson, plainText } from "../../core/secret.ts";
import type { PlannedSource } from "../../model/release.ts";
import type { SourceCache } from "./cache.ts";
import { nameSources, type SourceRef } from "./names.ts";
import { mergeValueFiles } from "./values.ts";

export type { SourceRef };

export interface SourcesRequest {
  readonly root: string;
  /** The release's identity, for errors. */
  readonly release: string;
  readonly stores: readonly SourceRef[];
  readonly values: readonly SourceRef[];
  /** @default process.env */
  readonly env?: Readonly<Record<string, string | undefined>>;
  /** Pass the same one for all the releases of a build. */
  readonly cache?: SourceCache;
}

export interface ResolvedSources {
  readonly stores: PlannedSource[];
  readonly valueFiles: PlannedSource[];
  /** `valueFiles` merged. */
  readonly values: MarkedJson;
}

export async function resolveSources({ root, release, stores, values }: SourcesRequest): Promise<ResolvedSources> {
  const read = (list: "stores" | "values", refs: readonly SourceRef[]) =>
    nameSources(release, list, refs)
      .filter(({ src, optional }) => !optional || existsSync(resolve(root, src)))
      .map(({ src, name, at }) => ({
        file: src,
        name,
        rendered: false,
        content: plainText(readText(resolve(root, src), { label: src, at })),
      }));
  const planned = ({ name, content }: PlannedSource): PlannedSource => ({ name, content });
  const files = read("values", values);
  return {
    stores: read("stores", stores).map(planned),
    valueFiles: files.map(planned),
    values: mergeValueFiles(files),
  };
}
