// Judges whether a deployed revision may hold a Secret that its chart looked up. Nobody watched that render.
import { actionsOf } from "../../helm/charts/load.ts";
import type { StoredRelease } from "../../helm/storage/store.ts";

/** Helm keeps no subchart with a revision, so what one did is not known. A library chart shows only as a definition. */
function mayHaveSubcharts({ chart, manifest = "", hooks }: StoredRelease, code: string): boolean {
  const sources = [manifest, ...(hooks ?? []).map(({ path }) => `# Source: ${path}`)].join("\n");
  if (chart?.metadata?.dependencies?.length || /^# Source: [^/\n]+\/charts\//m.test(sources)) return true;
  const namesAfter = (words: string): string[] =>
    [...code.matchAll(new RegExp(`\\b(?:${words})\\s+"([^"]*)"`, "g"))].map(([, name = ""]) => name);
  const defined = new Set(namesAfter("define|block"));
  return namesAfter("include|template").some((name) => !defined.has(name) && !name.includes("/templates/"));
}

export function mayHaveLookedUp(release: StoredRelease): boolean {
  const { chart, config } = release;
  const files = [...(chart?.templates ?? []), ...(chart?.files ?? [])].filter(({ name }) => !name.endsWith(".md"));
  const texts = files.map(({ data }) => Buffer.from(data ?? "", "base64").toString());
  // `tpl` runs a template that is kept among the values or the files.
  const values = JSON.stringify([config, chart?.values]).replaceAll("\\n", " ");
  const code = [...texts, values].map(actionsOf).join("\n");
  return /\blookup\b/.test(code) || mayHaveSubcharts(release, code);
}
