import type { Rendering, RenderOptions } from "../gotemplate/render.ts";
import { SourceCache } from "./cache.ts";
import { openSource, type SourceOptions } from "./open.ts";

export type TemplateOptions = SourceOptions & Pick<RenderOptions, "file" | "secret" | "datasources">;

/** Renders a manifest or a source. The datasources that it defines are read as sources are, sops included. */
export async function renderManifest(text: string, options: TemplateOptions): Promise<Rendering> {
  const { renderMarked } = await import("../gotemplate/render.ts");
  const shared = { ...options, cache: options.cache ?? new SourceCache() };
  return renderMarked(text, { ...options, baseDir: options.root, readUrl: (url) => openSource(url, shared) });
}
