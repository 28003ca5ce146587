import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, isAbsolute, join, resolve } from "node:path";
import { type Origin, type Problem, SpecwaveError, throwIfAny } from "../core/errors.ts";
import { causeOf, displayPath, readBytes } from "../core/files.ts";
import { tryBoolean } from "./boolean.ts";
import { tryStat } from "./glob.ts";

type Environment = Readonly<Record<string, string | undefined>>;

interface Setting {
  readonly text: string;
  /** Absent for a setting from the environment. */
  readonly at?: Origin;
}

/** The settings of ansible.cfg. Each getter also takes the names of the environment variables that override it. */
export class AnsibleConfig {
  constructor(
    readonly root: string,
    readonly env: Environment,
    private readonly settings: ReadonlyMap<string, Setting> = new Map(),
    /** The ansible.cfg that was read. */
    readonly file?: string,
  ) {}

  get #folder(): string {
    return this.file === undefined ? this.root : dirname(this.file);
  }

  /** The text of `ansible_managed`, before its fields are filled in. */
  get ansibleManaged(): string | undefined {
    return this.get("defaults", "ansible_managed");
  }

  /** Whether `hash_behaviour` is `merge`. */
  get mergesMaps(): boolean {
    return this.getChoice(["replace", "merge"], "defaults", "hash_behaviour", "ANSIBLE_HASH_BEHAVIOUR") === "merge";
  }

  get(section: string, key: string, ...variables: string[]): string | undefined {
    const setting = this.find(section, key, variables);
    return setting?.at ? unquote(setting.text) : setting?.text;
  }

  /** Unset for a setting from the environment. */
  originOf(section: string, key: string, ...variables: string[]): Origin | undefined {
    return this.find(section, key, variables)?.at;
  }

  getBoolean(section: string, key: string, ...variables: string[]): boolean | undefined {
    const text = this.get(section, key, ...variables);
    return text === undefined ? undefined : tryBoolean(text) === true;
  }

  getChoice(choices: readonly string[], section: string, key: string, ...variables: string[]): string | undefined {
    const text = this.get(section, key, ...variables);
    if (text === undefined || choices.includes(text)) return text;
    const at = this.find(section, key, variables)?.at;
    throw new SpecwaveError({ at, message: `${key} cannot be "${text}"`, hint: `choose from: ${choices.join(", ")}` });
  }

  getList(section: string, key: string, ...variables: string[]): string[] | undefined {
    const items = this.find(section, key, variables)?.text.split(",");
    return items?.map((item) => unquote(item.trim())).filter(Boolean);
  }

  /** An absolute path. A relative one starts at the folder of ansible.cfg. */
  getPath(section: string, key: string, ...variables: string[]): string | undefined {
    const text = this.get(section, key, ...variables);
    return text ? this.resolvePath(text, this.baseOf(section, key, variables)) : undefined;
  }

  getPaths(section: string, key: string, ...variables: string[]): string[] | undefined {
    const base = this.baseOf(section, key, variables);
    return this.getList(section, key, ...variables)?.map((path) => this.resolvePath(path, base));
  }

  /** Folders with colons between them, as `roles_path` has. */
  getSearchPath(section: string, key: string, ...variables: string[]): string[] | undefined {
    const base = this.baseOf(section, key, variables);
    const paths = this.get(section, key, ...variables)?.split(delimiter);
    return paths?.filter(Boolean).map((path) => this.resolvePath(path.trim(), base));
  }

  /** Expands `~` and `$NAME`, as Ansible does in every path. */
  resolvePath(path: string, base: string = this.root): string {
    const expanded = path
      .replaceAll("{{CWD}}", () => this.root)
      .replace(/\$(?:(\w+)|\{(\w+)\})/g, (whole, bare, braced) => this.env[bare ?? braced] ?? whole)
      .replace(/^~(?=\/|$)/, () => this.env.HOME ?? homedir());
    return resolve(base, expanded);
  }

  private baseOf(section: string, key: string, variables: readonly string[]): string {
    return this.find(section, key, variables)?.at ? this.#folder : this.root;
  }

  private find(section: string, key: string, variables: readonly string[]): Setting | undefined {
    const name = variables.findLast((each) => this.env[each]);
    if (name !== undefined) return { text: this.env[name] ?? "" };
    return this.settings.get(`${section}.${key}`) ?? this.settings.get(`DEFAULT.${key}`);
  }
}

/** Takes off one pair of quotes. */
export function unquote(text: string): string {
  return /^(["']).*(?<!\\)\1$/s.test(text) ? text.slice(1, -1) : text;
}

/** Reads the first there is of `ANSIBLE_CONFIG`, `root`'s ansible.cfg, the user's and the system's. */
export function loadConfig(root: string, env: Environment = { ...process.env }): AnsibleConfig {
  const empty = new AnsibleConfig(resolve(root), env);
  const named = env.ANSIBLE_CONFIG ? [env.ANSIBLE_CONFIG, join(env.ANSIBLE_CONFIG, "ansible.cfg")] : [];
  const path = [...named, "ansible.cfg", "~/.ansible.cfg", "/etc/ansible/ansible.cfg"]
    .map((candidate) => empty.resolvePath(candidate))
    .find((candidate) => tryStat(candidate)?.isFile());
  if (path === undefined) return empty;
  const file = displayPath(empty.root, path);
  return new AnsibleConfig(empty.root, env, parseConfig(readConfig(path, file), file), path);
}

function readConfig(path: string, file: string): string {
  if (!isAbsolute(file)) return readBytes(path, { label: file }).toString();
  // A file outside the project differs from machine to machine, so a plan must not record it as a source.
  try {
    return readFileSync(path, "utf8");
  } catch (error) {
    throw new SpecwaveError(`cannot read ${file}: ${causeOf(error)}`);
  }
}

function parseConfig(text: string, file: string): Map<string, Setting> {
  const settings = new Map<string, Setting>();
  const problems: Problem[] = [];
  let section: string | undefined;
  let last: { readonly setting: { text: string }; readonly indent: number } | undefined;
  for (const [index, written] of text
    .replace(/^\uFEFF/gm, "")
    .split(/\r\n?|\n/)
    .entries()) {
    const line = written.replace(/(?:^|\s);.*/, "").trim();
    if (line === "" || line.startsWith("#")) continue;
    const at = { file, line: index + 1 };
    const indent = written.search(/\S/);
    const header = /^\[(.+)\]/.exec(line);
    const separator = line.search(/[=:]/);
    if (last && indent > last.indent) {
      last.setting.text = `${last.setting.text}\n${line}`;
    } else if (header) {
      [section, last] = [header[1], undefined];
    } else if (section === undefined) {
      problems.push({ at, message: "this line is in no section", hint: "put [defaults] above it" });
    } else if (separator < 1) {
      problems.push({ at, message: "this line is not a setting", hint: 'write "name = value"' });
    } else {
      const name = `${section}.${line.slice(0, separator).trim().toLowerCase()}`;
      if (settings.has(name)) problems.push({ at, message: `${name} is set twice`, hint: "remove one of the two" });
      const setting = { text: line.slice(separator + 1).trim(), at };
      settings.set(name, setting);
      last = { setting, indent };
    }
  }
  throwIfAny(problems);
  return settings;
}
