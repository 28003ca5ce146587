import type * as pulumi from "@pulumi/pulumi";
import { fromPlain, neverRendered } from "../core/data.ts";
import { SpecwaveError, throwIfAny } from "../core/errors.ts";
import { displayPath } from "../core/files.ts";
import { validate } from "../core/validate.ts";
import { type DeclaredUnit, linkUnits } from "../graph/edges.ts";
import { normalizeIdentity } from "../graph/identity.ts";
import { labelsSchema, needsSchema } from "../graph/schema.ts";
import { describeKey, keyOf, type Need, type UnitKey } from "../model/unit.ts";
import type { StackConfig, TaskConfig } from "../plan/schema.ts";
import type { ReleaseConfig } from "../releases/schema.ts";
import type { ServiceSpec, ServicesConfig } from "../specs/schema.ts";
import { buildConfig } from "./build.ts";
import { asRunError, DeferredComponent } from "./deferred.ts";
import { tryGetHandover } from "./handover.ts";
import { type DeepInput, isKnownNow, whenKnown } from "./inputs.ts";
import { programFolders, type RegisteredUnit, registerUnit, type UnitHead } from "./unit.ts";

/** These shape the graph, so a preview must know them. */
const FIXED = ["labels", "needs", "protect", "engine", "group", "host", "inventory"] as const;
type Fixed = (typeof FIXED)[number];

type WithOutputs<T> = { [Key in keyof T]: Key extends Fixed ? T[Key] : DeepInput<T[Key]> };

/** A release's fields, and the repositories that its chart may name. */
export type ReleaseArgs = WithOutputs<ReleaseConfig & Pick<StackConfig, "repositories">>;

/** A spec's fields, and those of a stack's `services` block that say how it renders. */
export type ServiceArgs = WithOutputs<Omit<ServiceSpec, "name"> & Omit<ServicesConfig, "specs" | "defaults">>;

/** A task's fields. With `host`, `inventory` says where that host is found. */
export type TaskArgs = WithOutputs<TaskConfig & Partial<Pick<ServicesConfig, "inventory" | "ssh">>>;

type Fields = Readonly<Record<string, unknown>>;

/** The units that the program has made so far, among which `needs` are looked up. */
const siblings = new Map<UnitKey, UnitComponent>();

/** The file and line of the `new` that made a component. */
function callSite(component: object): { file: string; line?: number } {
  const trace: { stack?: string } = {};
  Error.captureStackTrace(trace, component.constructor);
  const [, file, line] = /^\s+at (?:.*? \()?(?:file:\/\/)?(\/.+?):(\d+):\d+\)?$/m.exec(trace.stack ?? "") ?? [];
  return file === undefined
    ? { file: "the Pulumi program" }
    : { file: displayPath(programFolders().root, file), line: Number(line) };
}

/** One unit in someone's own program. It is built as a stack of one, once its values are known. */
abstract class UnitComponent extends DeferredComponent {
  readonly #head: UnitHead;
  readonly #args: Fields;
  readonly #at = callSite(this);
  #registered: Promise<RegisteredUnit> | undefined;

  constructor(type: string, head: UnitHead, args: Fields, options: pulumi.ComponentResourceOptions) {
    super(`specwave:index:${type}`, head.id, options);
    this.#head = head;
    this.#args = args;
    siblings.set(keyOf(head), this);
  }

  protected abstract asStack(id: string, fields: Fields): object;

  protected async addChildren(): Promise<void> {
    await this.#register();
  }

  #declare(): DeclaredUnit {
    const { kind, id } = this.#head;
    const late = FIXED.filter((field) => !isKnownNow(this.#args[field]));
    const problem = (field: string): string =>
      `${kind} ${id}: \`${field}\` cannot hold an Output, as it shapes the graph`;
    throwIfAny(late.map((field) => ({ at: this.#at, message: problem(field) })));
    const labels = validate(labelsSchema, fromPlain(this.#args.labels ?? {}), this.#at);
    const needs = validate(needsSchema, fromPlain(this.#args.needs ?? {}), this.#at);
    return { kind, id, labels, needs, locate: () => this.#at };
  }

  #findNeeds(): readonly Need[] {
    const key = keyOf(this.#head);
    const { units, problems } = linkUnits([...siblings.values()].map((sibling) => sibling.#declare()));
    throwIfAny(problems.get(key) ?? []);
    return units.find((unit) => keyOf(unit) === key)?.needs ?? [];
  }

  async #build(fields: Fields, needs: readonly Need[]): Promise<string> {
    const { units } = await buildConfig(this.asStack(this.#head.id, fields), this.#at);
    if (units[0]) return JSON.stringify({ ...units[0], needs });
    throw new SpecwaveError({
      at: this.#at,
      message: `the group of ${describeKey(keyOf(this.#head))} matches no host`,
    });
  }

  #register(): Promise<RegisteredUnit> {
    this.#registered ??= (async () => {
      const needs = this.#findNeeds();
      const leftOut = (await tryGetHandover())?.leftOut ?? [];
      const needed = needs.flatMap(({ unit }) => (leftOut.includes(unit) ? [] : (siblings.get(unit) ?? [])));
      const registered = await Promise.all(needed.map((sibling) => sibling.#register()));
      const { needs: _, ...fields } = this.#args;
      const adapt = this.#head.kind === "service" ? neverRendered : (leaf: unknown) => leaf;
      const planned = whenKnown(fields, adapt, (known) => this.#build(known as Fields, needs).catch(asRunError));
      return registerUnit(this.#head, planned, registered, programFolders(), {
        parent: this,
        dependsOn: this.dependsOn,
      });
    })();
    return this.#registered;
  }
}

/**
 * A Helm release. `identity` is `name[@namespace[@context]]`.
 * @example new Release("api@app", { chart: { name: "./charts/api" }, sets: { "db.host": database.address } });
 */
export class Release extends UnitComponent {
  constructor(identity: string, args: ReleaseArgs, options: pulumi.ComponentResourceOptions = {}) {
    const { protect, engine } = args;
    const namespace = args.namespace as UnitHead["namespace"];
    super("Release", { kind: "release", id: normalizeIdentity(identity), protect, engine, namespace }, args, options);
  }

  protected asStack(id: string, { repositories, ...release }: Fields): object {
    return { repositories, releases: { [id]: release } };
  }
}

const RENDERING = ["inventory", "vars", "templates", "ansible", "ssh", "filters", "tests", "lookups", "allow_lookups"];

/**
 * A systemd service on a group of hosts.
 * @example new Service("api", { inventory: "hosts.ini", group: "web", secrets: { DB_PASSWORD: password.result } });
 */
export class Service extends UnitComponent {
  constructor(name: string, args: ServiceArgs, options: pulumi.ComponentResourceOptions = {}) {
    super("Service", { kind: "service", id: name, protect: args.protect === true }, args, options);
  }

  protected asStack(name: string, fields: Fields): object {
    const part = (rendering: boolean): Fields =>
      Object.fromEntries(Object.entries(fields).filter(([field]) => RENDERING.includes(field) === rendering));
    return { services: { ...part(true), specs: [{ ...part(false), name }] } };
  }
}

/**
 * A command that runs again when it, its `triggers` or a unit that it needs changes.
 * @example new Task("migrate", { run: "./migrate.sh", needs: { releases: { "postgres@data": {} } } });
 */
export class Task extends UnitComponent {
  constructor(name: string, args: TaskArgs, options: pulumi.ComponentResourceOptions = {}) {
    super("Task", { kind: "task", id: name }, args, options);
  }

  protected asStack(name: string, { inventory, ssh, ...task }: Fields): object {
    return { services: inventory && { inventory, ssh }, tasks: { [name]: task } };
  }
}
