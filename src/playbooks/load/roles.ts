import { basename, dirname, join } from "node:path";
import { tryBoolean } from "../../ansible/boolean.ts";
import { toJson } from "../../ansible/dump.ts";
import { tryStat } from "../../ansible/glob.ts";
import { markPasswords } from "../../ansible/passwords.ts";
import { type Data, type DataMap, mapAt, originOf, setOrigins } from "../../core/data.ts";
import { type Origin, SpecwaveError } from "../../core/errors.ts";
import { entriesOf, extend, itemsOf, KEYWORDS, varsOf } from "./keywords.ts";
import {
  asList,
  type Context,
  type Keywords,
  type Role,
  type RoleStep,
  type Step,
  tasksOf,
  Unplayable,
  type Written,
} from "./model.ts";
import type { TaskLoader } from "./tasks.ts";

export interface RoleRequest {
  readonly name: string;
  readonly at: Origin;
  readonly how: "list" | "dependency" | "import" | "include";
  readonly keywords: Keywords;
  readonly params?: DataMap;
  /** The arguments of `import_role` or `include_role`. */
  readonly options?: DataMap;
}

interface Place {
  readonly name: string;
  readonly path: string;
  readonly collection?: string;
}

const DEEPEST = 100;
const isFolder = (path: string): boolean => tryStat(path)?.isDirectory() ?? false;
const flag = (data: Data | undefined): boolean | undefined =>
  data === undefined ? undefined : tryBoolean(String(data));

export const ancestorsOf = (role: Role | undefined): Role[] =>
  role?.parent ? [...ancestorsOf(role.parent), role.parent] : [];
export const dependenciesOf = (role: Role): Role[] =>
  role.dependencies.flatMap((each) => [...dependenciesOf(each), each]);

export class RoleLoader {
  constructor(private readonly loader: TaskLoader) {}

  /** An entry of a play's `roles`, or of a role's `dependencies`. */
  entry({ data, at }: Written, outer: Context, how: "list" | "dependency"): RoleStep {
    const entries = entriesOf(data instanceof Map ? data : new Map([["role", data]]), "a role", at);
    const written = entries.get("role") ?? entries.get("name") ?? entries.get("src");
    if (!written?.data) throw new Unplayable({ at, message: "this names no role", hint: 'write "role: NAME"' });
    const isKeyword = (name: string): boolean => (KEYWORDS.role as readonly string[]).includes(name);
    const params: DataMap = new Map(
      [...entries].filter(([name]) => !isKeyword(name)).map(([name, each]) => [name, each.data]),
    );
    if (data instanceof Map) setOrigins(params, (name) => originOf(data, name));
    const keywords = new Map([...entries].filter(([name]) => isKeyword(name)));
    const name = String(this.loader.renderStatic(written, this.loader.play, outer));
    const context = extend(outer, new Map([...keywords].filter(([keyword]) => keyword !== "vars")));
    return this.load({ name, at, how, keywords, params: markPasswords(params) }, context);
  }

  /** Loads a role, and adds its handlers to the play. `outer` has the keywords of the request already. */
  load(request: RoleRequest, outer: Context): RoleStep {
    const { project, play } = this.loader;
    const { at, how, keywords, params = new Map(), options = new Map() } = request;
    const place = this.#find(request, outer);
    this.#refuseCircle(request, place, outer.role);
    const meta = this.#readMeta(place.path, "main", at);
    const filesOf = (part: string): string[] => this.#filesOf(place, part, options.get(`${part}_from`), at);
    const variables = (part: string): DataMap =>
      project.combine(filesOf(part).map((file) => project.readVariables(file, at)));
    const isTask = how === "import" || how === "include";
    const identity = ["when", "tags", "vars"].map((name) =>
      isTask && name !== "vars" ? null : (keywords.get(name)?.data ?? null),
    );
    const role: Role = {
      ...place,
      fullName: place.collection ? `${place.collection}.${place.name}` : place.name,
      parent: outer.role,
      includers: isTask && outer.role ? [outer.role, ...outer.role.includers] : (outer.role?.includers ?? []),
      dependencies: [],
      defaults: variables("defaults"),
      vars: variables("vars"),
      entryVars: isTask ? new Map() : varsOf(keywords.get("vars")),
      key: toJson([place.path, params, isTask, ...identity, filesOf("tasks")], { sortKeys: true }),
      allowsDuplicates: isTask
        ? (flag(options.get("allow_duplicates")) ?? true)
        : (flag(meta.get("allow_duplicates")) ?? false),
    };
    const context: Context = {
      ...outer,
      role,
      isHandler: false,
      params: params.size === 0 ? outer.params : [...outer.params, params],
      collections: [
        ...(place.collection ? [place.collection] : []),
        ...asList(meta.get("collections")).map(String),
        ...outer.collections,
      ],
    };
    const listed = { data: meta.get("dependencies") ?? null, at: originOf(meta, "dependencies")?.value ?? at };
    const dependencies = itemsOf(listed, "dependencies").map((each) => this.entry(each, context, "dependency"));
    role.dependencies.push(...dependencies.map((each) => each.role));
    const isPublic = flag(options.get("public")) ?? (how !== "include" && !project.hasPrivateRoleVars);
    if (how !== "dependency" && isPublic) play.roles.push(role);
    const handlers = filesOf("handlers").flatMap((file) => this.loader.file(file, { ...context, isHandler: true }, at));
    play.handlers.push(...handlers.flatMap(tasksOf));
    const check =
      flag(options.get("rolespec_validate")) === false ? [] : this.#validation(role, meta, request, context);
    const tasks = filesOf("tasks").flatMap((file) => this.loader.file(file, context, at));
    return { kind: "role", role, dependencies, body: [...check, ...tasks] };
  }

  #refuseCircle({ how, at }: RoleRequest, { path, name }: Place, parent: Role | undefined): void {
    const chain = parent ? [...ancestorsOf(parent), parent] : [];
    if (chain.length < DEEPEST && !(how === "dependency" && chain.filter((role) => role.path === path).length > 1))
      return;
    const circle = [...chain.slice(chain.findLastIndex((role) => role.path === path)).map((role) => role.name), name];
    throw new SpecwaveError({
      at,
      message: `roles need each other in a circle: ${circle.join(" → ")}`,
      hint: "remove one link",
    });
  }

  #find({ name, at }: RoleRequest, { collections, role }: Context): Place {
    const { project, play } = this.loader;
    const [, named, short = name] = /^(\w+\.\w+)\.([\w.]+)$/.exec(name) ?? [];
    for (const collection of named ? [named] : collections) {
      const folder = project.findCollection(collection, play.folder);
      const path = folder && join(folder, "roles", ...short.split("."));
      if (path && isFolder(path)) return { name: short, path, collection };
    }
    const shelves = [
      join(play.folder, "roles"),
      ...project.rolesPath,
      ...(role ? [dirname(role.path)] : []),
      play.folder,
    ];
    const path = shelves.map((shelf) => project.config.resolvePath(name, shelf)).find(isFolder);
    if (path) return { name, path };
    const direct = project.config.resolvePath(name);
    if (isFolder(direct)) return { name: basename(name), path: direct };
    const notes = [`it is in none of: ${[...new Set(shelves)].map(project.label).join(", ")}`];
    throw new SpecwaveError({
      at,
      message: `cannot find the role ${name}`,
      notes,
      hint: "install it, or add its folder to roles_path",
    });
  }

  /** `main` may be missing, but a file that was asked for by name may not. */
  #filesOf({ path, name }: Place, part: string, from: Data | undefined, at: Origin): string[] {
    const wanted = String(from ?? "main");
    const files = this.loader.project.findYaml(join(path, part, wanted), part === "vars" || part === "defaults");
    if (files.length > 0 || wanted === "main") return files;
    throw new Unplayable({ at, message: `the role ${name} has no ${part}/${wanted}` });
  }

  #readMeta(path: string, name: string, at: Origin): DataMap {
    const { project } = this.loader;
    const [file] = project.findYaml(join(path, "meta", name), false);
    return file === undefined ? new Map() : project.readVariables(file, at);
  }

  #validation(role: Role, meta: DataMap, { options, params, at }: RoleRequest, context: Context): Step[] {
    const own = this.#readMeta(role.path, "argument_specs", at);
    const entryPoint = String(options?.get("tasks_from") ?? "main");
    const spec = mapAt(mapAt(own.size > 0 ? own : meta, "argument_specs"), entryPoint);
    if (spec.size === 0) return [];
    const summary = spec.get("short_description");
    const args: DataMap = new Map([
      ["argument_spec", mapAt(spec, "options")],
      ["provided_arguments", params ?? new Map()],
    ]);
    const name = `Validating arguments against arg spec '${entryPoint}'${summary ? ` - ${summary}` : ""}`;
    return [
      this.loader.implicit({ name, "ansible.builtin.validate_argument_spec": args, tags: "always" }, context, at),
    ];
  }
}
