import type { Context } from "../jinja/builtin.ts";
import type { Keywords, Value } from "../jinja/values/value.ts";

/** How `renderFile` departs from the template module's defaults. */
export interface TemplateSettings {
  /** Over the caller's variables, as the lookup's `template_vars`. */
  readonly variables?: ReadonlyMap<string, Value>;
  /** As the `#jinja2:` header names them: `variable_start_string`, `trim_blocks` and so on. */
  readonly syntax?: ReadonlyMap<string, Value>;
  /** Under 2.16, whether text that looks like a list or a dict becomes one. */
  readonly convertData?: boolean;
}

/** What a lookup can ask of the render that calls it. */
export interface LookupContext extends Context {
  /** Where relative files are looked for, the nearest first. */
  readonly searchPath: readonly string[];
  /** Where `first_found` looks in each of those, when it is a task's loop. */
  readonly subfolder?: string;
  /** Whether the user allowed this lookup, which runs a command or writes a file. */
  allows(lookup: string): boolean;
  /** Rendered, as a template would see it. `undefined` when there is no such variable. */
  variable(name: string): Value | undefined;
  variableNames(): string[];
  /** Renders text as the value of a variable. */
  renderValue(text: string): Value;
  /** Renders the file at an absolute path, as the `template` lookup does. */
  renderFile(path: string, settings?: TemplateSettings): Value;
  /** The text at an absolute path. A vault-encrypted file is decrypted, which makes the result secret. */
  readFile(path: string): string;
  /** The hosts that a pattern matches. */
  matchHosts(pattern: string): string[];
}

/** Returns one result for each term, as `query` gives them. The engine handles `wantlist`, `errors` and the joining. */
export type Lookup = (context: LookupContext, terms: readonly Value[], options: Keywords) => Value[];

export type LookupTable = Readonly<Record<string, Lookup>>;
