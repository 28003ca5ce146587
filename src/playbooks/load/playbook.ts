import { dirname, join } from "node:path";
import type { DataMap } from "../../core/data.ts";
import { type Origin, SpecwaveError } from "../../core/errors.ts";
import { EMPTY_CONTEXT, entriesOf, extend, itemsOf, refuseUnknown, varsOf } from "./keywords.ts";
import { type Context, type Keywords, type Play, tasksOf, Unplayable, type Written } from "./model.ts";
import type { Project } from "./project.ts";
import { type RenderStatic, TaskLoader } from "./tasks.ts";

/** What the `import_playbook` entries on the way to a file hand down. */
interface Imports {
  readonly context: Context;
  readonly vars: readonly DataMap[];
}

export class PlaybookLoader {
  constructor(
    private readonly project: Project,
    private readonly renderStatic: RenderStatic,
  ) {}

  /** `name` is a path from `folder`, or a collection's playbook. */
  file(
    name: string,
    folder: string,
    at?: Origin,
    { context, vars }: Imports = { context: EMPTY_CONTEXT, vars: [] },
  ): Play[] {
    const path = this.#find(name, folder);
    if (context.files.includes(path)) throw new SpecwaveError({ at, message: `${name} imports itself` });
    const { written, encrypted } = this.project.readYaml(path, at);
    if (itemsOf(written, "a playbook").length === 0)
      throw new Unplayable({ at: written.at, message: "this playbook has no play" });
    return this.plays(written, dirname(path), {
      context: { ...context, files: [...context.files, path], isSecret: encrypted },
      vars,
    });
  }

  plays(written: Written, folder: string, imports: Imports = { context: EMPTY_CONTEXT, vars: [] }): Play[] {
    return itemsOf(written, "a playbook").flatMap(({ data, at }) => {
      const entries = entriesOf(data, "a play", at);
      const imported = [...entries].find(([name]) => /^(ansible\.(builtin|legacy)\.)?import_playbook$/.test(name))?.[1];
      if (!imported) return this.#play(entries, at, folder, imports);
      refuseUnknown(entries, "import_playbook");
      const inner = startPlay(entries, at, folder, imports);
      const name = String(this.renderStatic(imported, inner, inner.context)).trim();
      return this.file(name, folder, imported.at, inner);
    });
  }

  #find(name: string, folder: string): string {
    const { project } = this;
    const [, collection, short] = /^(\w+\.\w+)\.(?!ya?ml$)([\w.]+)$/.exec(name) ?? [];
    const home = collection && project.findCollection(collection, folder);
    const [found] = home && short ? project.findYaml(join(home, "playbooks", short), false) : [];
    return found ?? project.config.resolvePath(name, folder);
  }

  #play(entries: Map<string, Written>, at: Origin, folder: string, imports: Imports): Play {
    refuseUnknown(entries, "play");
    if (!entries.get("hosts")?.data)
      throw new Unplayable({ at, message: "this play has no hosts", hint: 'write "hosts: all"' });
    const user = entries.get("user");
    if (user) entries.set("remote_user", user);
    const play = startPlay(entries, at, folder, imports);
    const { context } = play;
    const loader = new TaskLoader(this.project, play, this.renderStatic);
    const roles = itemsOf(entries.get("roles"), "roles").map((role) => loader.roles.entry(role, context, "list"));
    play.handlers.push(
      ...loader.list(entries.get("handlers"), { ...context, isHandler: true }, "handlers").flatMap(tasksOf),
    );
    const [before = [], tasks = [], after = []] = ["pre_tasks", "tasks", "post_tasks"].map((name) =>
      loader.list(entries.get(name), context, name),
    );
    play.sections.push(before, [...roles, ...tasks], after);
    return play;
  }
}

function startPlay(keywords: Keywords, at: Origin, folder: string, imports: Imports): Play {
  const context = extend(imports.context, new Map([...keywords].filter(([name]) => name !== "vars")));
  const vars = [varsOf(keywords.get("vars")), ...imports.vars];
  return { at, folder, keywords, context, vars, roles: [], handlers: [], sections: [] };
}
