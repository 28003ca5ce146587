import { type DataMap, deepMerge } from "../../core/data.ts";
import { type Origin, SpecwaveError } from "../../core/errors.ts";
import { log } from "../../core/log.ts";
import { formatPath } from "../../core/validate.ts";
import { listTargets, type Target } from "../../plan/target.ts";
import type { ServiceCatalog } from "../../specs/build/catalog.ts";
import type { OpenServices } from "../../specs/build/open.ts";
import type { VarsFile } from "../../specs/build/vars.ts";
import { requireServices, type StackOpener } from "../offline.ts";
import { type Entry, follow, isSameData, leavesOf, revealed, rootEntry } from "./paths.ts";
import { Usage } from "./usage.ts";

export interface Leaf {
  readonly variable: string;
  readonly at?: Origin;
}

type Kind = "differing" | "copies" | "onlyInOverlay";

/** A vars file, compared with the files before it: how many of its leaves are of each kind, and which. */
export interface Overlay extends Readonly<Record<Kind, number>> {
  readonly file: string;
  readonly leaves: number;
  readonly variables: Readonly<Record<Kind, readonly Leaf[]>>;
}

export interface VarsReport {
  readonly stack: string;
  readonly base?: { readonly file: string; readonly leaves: number };
  readonly overlays: readonly Overlay[];
  readonly unread: readonly Leaf[];
  readonly readByOne: readonly (Leaf & { readonly service: string })[];
  /** The stacks whose reads were counted: this one, and those that share a vars file with it. */
  readonly stacksCounted: readonly string[];
  /** The services and stacks that do not render. They may read more than was counted. */
  readonly incomplete: readonly string[];
}

const toLeaf = ({ path, at }: Entry): Leaf => ({ variable: formatPath(path), at });

/** A templated file is taken as it renders on the first host. */
const varsFilesOf = (catalog: ServiceCatalog): readonly VarsFile[] => catalog.varsFilesOf(catalog.inventory.hosts[0]);

function kindOf(leaf: Entry, base: DataMap): Kind {
  const under = follow(base, leaf.path);
  const isWhole = under.path.length === leaf.path.length;
  if (!isWhole) return revealed(under.value) instanceof Map ? "onlyInOverlay" : "differing";
  // An empty map merges into the one beneath it, and changes nothing.
  const addsNothing = leaf.value instanceof Map && revealed(under.value) instanceof Map;
  return addsNothing || isSameData(leaf.value, under.value) ? "copies" : "differing";
}

function compareOverlay({ file, data }: VarsFile, before: readonly VarsFile[]): Overlay {
  const base = before.map((each) => each.data).reduce(deepMerge);
  const leaves = leavesOf(rootEntry(data));
  const variables: Record<Kind, Leaf[]> = { differing: [], copies: [], onlyInOverlay: [] };
  for (const leaf of leaves) variables[kindOf(leaf, base)].push(toLeaf(leaf));
  const { differing, copies, onlyInOverlay } = variables;
  return {
    file,
    leaves: leaves.length,
    differing: differing.length,
    copies: copies.length,
    onlyInOverlay: onlyInOverlay.length,
    variables,
  };
}

/** Counts the reads of the other stacks that use one of `files`: a leaf that they read must not look unread. */
async function addSharingStacks(
  usage: Usage,
  files: readonly VarsFile[],
  own: Target,
  open: StackOpener,
): Promise<string[]> {
  const shares = ({ catalog }: OpenServices): boolean =>
    varsFilesOf(catalog).some((theirs) => files.some(({ file }) => file === theirs.file));
  const counted: string[] = [];
  for (const target of listTargets(own.root)) {
    if (target.file === own.file || target.kind === "manifest") continue;
    try {
      const { services } = await open(target);
      if (!services || !shares(services)) continue;
      await usage.addStack(services);
      counted.push(target.name);
    } catch (error) {
      if (!(error instanceof SpecwaveError)) throw error;

      log.warn(`what the stack ${target.name} reads is not counted: ${error.message.split("\n")[0]}`);
      usage.incomplete.add(`stack ${target.name}`);
    }
  }
  return counted;
}

/** What in a stack's `vars` files could be removed or moved. */
export async function reportVars(target: Target, open: StackOpener): Promise<VarsReport> {
  const services = requireServices(await open(target));
  const files = varsFilesOf(services.catalog);
  const usage = new Usage();
  await usage.addStack(services);
  const others = await addSharingStacks(usage, files, target, open);
  const leaves = files.flatMap(({ data }) => leavesOf(rootEntry(data)));
  const [base, ...overlays] = files;
  return {
    stack: target.name,
    base: base && { file: base.file, leaves: leavesOf(rootEntry(base.data)).length },
    overlays: overlays.map((overlay, index) => compareOverlay(overlay, files.slice(0, index + 1))),
    unread: leaves.filter(({ path }) => usage.isUnread(path)).map(toLeaf),
    readByOne: leaves.flatMap((leaf) => {
      const service = usage.onlyReaderOf(leaf.path);
      return service === undefined ? [] : [{ ...toLeaf(leaf), service }];
    }),
    stacksCounted: [target.name, ...others],
    incomplete: [...usage.incomplete],
  };
}
