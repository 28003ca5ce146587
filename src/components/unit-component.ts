import * as pulumi from "@pulumi/pulumi";
import { isPlainObject } from "../core/data.ts";
import { SpecwaveError, throwIfAny } from "../core/errors.ts";
import type { FromProgram } from "../model/from-program.ts";
import { parseUrn } from "../model/resource.ts";
import { keyOf, type Unit, type UnitKey } from "../model/unit.ts";
import { Given, leavesOf, Unknown } from "../plan/inputs/values.ts";
import { Batch } from "./batch.ts";
import { buildAlone } from "./build.ts";
import type { CallSite } from "./call-site.ts";
import { tryFindCluster } from "./cluster.ts";
import { DeferredComponent } from "./deferred.ts";
import { keepDeployed, toArguments } from "./ignore-changes.ts";
import { dependencyOn, isKnownNow, pendingIn, settleArguments } from "./inputs.ts";
import { claimMachines } from "./machines.ts";
import { refuseKubernetesProvider } from "./options.ts";
import { list, tryGetProgramInput } from "./program-input.ts";
import { publicArguments } from "./public-args.ts";
import { requireDeployed } from "./removals.ts";
import { link } from "./results.ts";
import { addSibling, declareSiblings, linkSibling, type Sibling, siblingPorts } from "./siblings.ts";
import type { Fixed, UnitReference } from "./types.ts";
import { contentOf, programFolders, type RegisteredUnit, registerUnit, type UnitHead } from "./unit.ts";

const FIXED: readonly Fixed[] = ["labels", "needs", "protect", "engine", "group", "host", "inventory"];

export type Fields = Readonly<Record<string, unknown>>;

/** @internal */
export interface Standalone extends UnitHead {
  /** The release's identity or the service's name. `id` is the Pulumi name. */
  readonly realId: string;
  readonly site: CallSite;
  /** A stack that has this unit alone. `written` marks the map that holds the unit's fields. */
  asStack(fields: Fields, written: (fields: Fields) => Fields): object;
}

/** The arguments that a component reads itself. On any other component they are unknown fields. */
const OWN = { release: ["needs", "release", "cluster"], service: ["needs", "service"], task: ["needs"] };

/** The fields of the unit itself: those that shape the graph, and the others. */
function splitArguments(kind: Unit["kind"], args: Fields): [fixed: Fields, open: Fields] {
  const fields = Object.entries(args).filter(([field]) => !OWN[kind].includes(field));
  const part = (isFixed: boolean): Fields =>
    Object.fromEntries(fields.filter(([field]) => FIXED.some((each) => each === field) === isFixed));
  return [part(true), part(false)];
}

/** The keys that `aliases` may have stored a unit under. */
async function formerKeys({ kind }: UnitHead, aliases: pulumi.ResourceOptions["aliases"] = []): Promise<UnitKey[]> {
  const settled = (await settleArguments(aliases)) as unknown[];
  const names = leavesOf(settled).flatMap(({ leaf, path }) => {
    if (typeof leaf !== "string" && !(leaf instanceof Given)) return [];
    const text = String(leaf instanceof Given ? leaf.value : leaf);
    return path.length === 1 ? parseUrn(text).name : path[1] === "name" ? text : [];
  });
  return names.map((id) => keyOf({ kind, id }));
}

/** One unit in someone's own program. It is built as a stack of one. */
export abstract class UnitComponent extends DeferredComponent implements UnitReference {
  /** Its kind and its name in the graph, such as `release:api@app`. */
  readonly unit: UnitKey;
  readonly #head: Standalone;
  readonly #sibling: Sibling;
  readonly #options: pulumi.ComponentResourceOptions;
  readonly #batch = Batch.current();
  #registered: Promise<RegisteredUnit> | undefined;

  /** @internal */
  constructor(type: string, head: Standalone, args: Fields, options: pulumi.ComponentResourceOptions) {
    const { cluster: _, needs, ...plain } = args;
    const shown = { ...plain, needs: Array.isArray(needs) ? needs.map((each) => each?.unit) : needs };
    super(`specwave:index:${type}`, head.id, publicArguments(shown), options, head.site);
    this.unit = keyOf(head);
    this.#head = head;
    this.#options = options;
    this.#sibling = { ...head, args, at: head.site.at, register: this.register };
    addSibling(this.#sibling);
    link(this, this.register);
  }

  /** @internal */
  protected readonly register = (): Promise<RegisteredUnit> => {
    this.#registered ??= this.#registerOnce().catch((error: unknown) => this.#batch.fail(error));
    return this.#registered;
  };

  protected async addChildren(): Promise<void> {
    // This is not awaited, since what depends on the component must not fail with it.
    void requireDeployed([await this.register()]);
  }

  #refuseLateFields(): void {
    const { kind, id, args, at } = this.#sibling;
    const late: string[] = [...FIXED, "release", "service"].filter((field) => !isKnownNow(args[field]));
    if (args.hosts !== undefined && !isPlainObject(args.hosts)) late.push("hosts");
    if (isPlainObject(args.namespace) && args.engine === "kubernetes" && !isKnownNow(args.namespace.create))
      late.push("namespace.create");
    const problem = (field: string): string =>
      `${kind} ${id}: \`${field}\` cannot be an Output, as it shapes the graph`;
    throwIfAny(late.map((field) => ({ at, message: problem(field) })));
    if (args.enabled !== undefined)
      throw new SpecwaveError({
        at,
        message: `${kind} ${id}: \`enabled\` is for a stack`,
        hint: "make the component under an `if`",
      });
    if (args.cluster !== undefined && kind !== "release")
      throw new SpecwaveError({ at, message: `${kind} ${id}: only a Release takes a \`cluster\`` });
    if (args.cluster !== undefined && !tryFindCluster(args.cluster))
      throw new SpecwaveError({ at, message: `${kind} ${id}: \`cluster\` must be a \`new Cluster(…)\`` });
  }

  async #registerOnce(): Promise<RegisteredUnit> {
    await this.checkOptions();
    const [head, { at, args }] = [this.#head, this.#sibling];
    this.#refuseLateFields();
    const { labels, needs, registrations } = linkSibling(this.#sibling);
    const otherPorts = siblingPorts();
    const cluster = tryFindCluster(args.cluster);
    if (!cluster) refuseKubernetesProvider(this, [head], at);
    await declareSiblings();

    const [fixed, open] = splitArguments(head.kind, args);
    const { ignoreChanges: paths = [], aliases } = this.#options;
    const [settled, given, former] = await Promise.all([
      settleArguments(open),
      cluster?.given(),
      formerKeys(head, aliases),
    ]);
    const build = async () => {
      const kept = await keepDeployed(settled, { paths, units: [this.unit, ...former], at });
      const unknown = leavesOf(kept.args).flatMap(({ leaf }) => (leaf instanceof Unknown ? leaf.names : []));
      const built = await buildAlone(head, { ...(kept.args as Fields), ...fixed }, unknown, otherPorts);
      if (built.unit?.kind === "service" && unknown.length === 0) claimMachines(head.id, built.unit, at);
      return { kept, unknown, built };
    };
    const { kept, unknown, built } = await this.#batch.withOthers(build());
    const planned =
      unknown.length === 0 && built.unit ? { ...built.unit, program: { hidden: built.hidden } } : undefined;
    await list({ units: [{ ...head, labels, needs, planned }], groups: built.groups ?? {} });

    const leftOut = (await tryGetProgramInput())?.leftOut ?? [];
    const needed = [...registrations].flatMap(([unit, register]) => (leftOut.includes(unit) ? [] : register()));
    const registered = await Promise.all(needed);
    const name = head.id === head.realId ? undefined : head.id;
    const program: FromProgram = {
      name,
      cluster: given,
      args: toArguments(kept.args),
      mustNotChange: kept.mustNotChange,
    };
    const graph: Unit = { kind: head.kind, id: head.realId, labels, needs };
    const missing = given && given.kubeconfig === undefined ? ["cluster", ...unknown] : unknown;
    const content = contentOf({ ...head, ...graph }, built, program, missing);
    const waitsFor = dependencyOn([...pendingIn(open), ...pendingIn(cluster?.inputs)]);
    const { dependsOn } = pulumi.mergeOptions(this.passed, { dependsOn: cluster?.dependsOn });
    const options = { ...this.passed, dependsOn, parent: this };
    return registerUnit(
      head,
      { ...content, waitsFor },
      registered.flatMap((each) => each ?? []),
      programFolders(),
      options,
    );
  }
}
