import type { Unit } from "../../model/unit.ts";
import type { DeclaredRelease } from "../../releases/build/declare.ts";
import { isPlainFile } from "../../releases/build/plain-file.ts";
import type { Failed, Side } from "./side.ts";

// A unit that fails on both sides passes only when it is plain that its own files were broken already. A missing key,
// program or server fails both sides too, and then a deploy may well succeed, with edits that nobody compared.

/** The lookups that read something besides the project's files. */
const OUTSIDE_LOOKUP = /\b(lookup|query|q)\(\s*['"][\w.]*(env|pipe|lines|url|password|vault|sops)/;

function hasPlainSources({ open }: Side, { id }: Unit): boolean {
  const release = open.declared.find((unit): unit is DeclaredRelease => unit.kind === "release" && unit.id === id);
  // helmfile may have read anything.
  if (release?.finish) return false;
  const sources = [...(release?.settings.stores ?? []), ...(release?.settings.values ?? [])];
  const paths = sources.flatMap((source) => (typeof source === "string" ? source : "src" in source ? source.src : []));
  return paths.every((path) => isPlainFile(open.stack.target.root, path));
}

/** Why a unit that fails on both sides must not pass, if it must not. */
export function whyUnchecked(unit: Unit, side: Side, base: Failed, tree: Failed): string | undefined {
  const old = new Set(base.problems.map(({ message }) => message));
  if (tree.problems.some(({ message }) => !old.has(message))) return "it fails in a new way";
  if (tree.byHelm) return "Helm gave no manifests to compare";
  const reachesOutside =
    unit.kind === "release"
      ? !hasPlainSources(side, unit)
      : tree.problems.some(({ message, notes = [] }) => OUTSIDE_LOOKUP.test([message, ...notes].join("\n")));
  return reachesOutside ? "it may lack a key, a variable, a program or a server here" : undefined;
}
