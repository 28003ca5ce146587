import { asVariables } from "../../ansible/data-file.ts";
import { markPasswords } from "../../ansible/passwords.ts";
import { type Data, type DataMap, originOf } from "../../core/data.ts";
import type { Origin } from "../../core/errors.ts";
import { didYouMean } from "../../core/suggest.ts";
import { asList, type Context, type Keywords, Unplayable, type Written } from "./model.ts";

const words = (text: string): string[] => text.trim().split(/\s+/);

/** Of these, the nearest one wins. */
const INHERITED = words(`any_errors_fatal become become_exe become_flags become_method become_user check_mode connection
  debugger delegate_facts delegate_to diff ignore_errors ignore_unreachable no_log notify port remote_user run_once
  throttle timeout`);
const COMMON = [...INHERITED, ...words("collections environment module_defaults name tags vars when")];
const TASK = [
  ...COMMON,
  ...words(
    "action args async changed_when delay failed_when local_action loop loop_control poll register retries until",
  ),
];
const NOT_FOR_PLAYS = words("delegate_facts delegate_to notify when");

/** The keywords that each kind of entry may have. */
export const KEYWORDS = {
  task: TASK,
  handler: [...TASK, "listen"],
  include: words(`action args collections debugger ignore_errors listen loop loop_control name no_log register run_once
    tags timeout vars when`),
  block: [...COMMON, "block", "rescue", "always"],
  role: [...COMMON.filter((name) => name !== "notify"), "role"],
  play: [
    ...COMMON.filter((name) => !NOT_FOR_PLAYS.includes(name)),
    ...words(`fact_path force_handlers gather_facts gather_subset gather_timeout handlers hosts max_fail_percentage order
      post_tasks pre_tasks roles serial strategy tasks user validate_argspec vars_files vars_prompt`),
  ],
  import_playbook: words(
    "import_playbook ansible.builtin.import_playbook ansible.legacy.import_playbook name tags vars when",
  ),
  loop_control: words("break_when extended extended_allitems index_var label loop_var pause"),
} as const;

export const EMPTY_CONTEXT: Context = {
  keywords: new Map(),
  when: [],
  tags: [],
  environment: [],
  moduleDefaults: [],
  vars: [],
  params: [],
  collections: [],
  files: [],
  isHandler: false,
};

/** The entries of a mapping, each with its place. */
export function entriesOf(data: Data, what: string, at: Origin): Map<string, Written> {
  if (!(data instanceof Map)) throw new Unplayable({ at, message: `${what} must be a mapping` });
  return new Map([...data].map(([key, value]) => [String(key), { data: value, at: originOf(data, key)?.value ?? at }]));
}

/** The items of a list, each with its place. */
export function itemsOf(written: Written | undefined, what: string): Written[] {
  if (!written || written.data === null) return [];
  const { data, at } = written;
  if (!Array.isArray(data))
    throw new Unplayable({ at, message: `${what} must be a list`, hint: 'start each item with "- "' });
  return data.map((item, index) => ({ data: item, at: originOf(data, index)?.value ?? at }));
}

/** As `itemsOf`, where one item may stand for a list of it. */
export const oneOrMore = (written: Written | undefined): Written[] =>
  written && !Array.isArray(written.data) && written.data !== null ? [written] : itemsOf(written, "this");

export function refuseUnknown(keywords: Keywords, kind: keyof typeof KEYWORDS): void {
  const known: readonly string[] = KEYWORDS[kind];
  const problems = [...keywords]
    .filter(([name]) => !known.includes(name))
    .map(([name, { at }]) => ({
      at,
      message: `"${name}" is not a keyword of ${/^[aeiou]/.test(kind) ? "an" : "a"} ${kind}`,
      hint: kind === "include" && TASK.includes(name) ? "put it under `apply`, or on a block" : didYouMean(name, known),
    }));
  if (problems.length > 0) throw new Unplayable(problems);
}

export function varsOf(written: Written | undefined): DataMap {
  return written ? markPasswords(asVariables(written.data, written.at)) : new Map();
}

function tagsOf(written: Written | undefined): Written[] {
  if (typeof written?.data !== "string" || written.data.includes("{{")) return oneOrMore(written);
  return written.data.split(",").map((tag) => ({ data: tag.trim(), at: written.at }));
}

const joined = <T>(outer: readonly T[], inner: readonly T[]): readonly T[] =>
  inner.length === 0 ? outer : [...outer, ...inner];

/** The context inside an entry that has these keywords. */
export function extend(outer: Context, own: Keywords): Context {
  const inherited = [...own].filter(([name, { data }]) => data !== null && INHERITED.includes(name));
  const vars = varsOf(own.get("vars"));
  return {
    ...outer,
    keywords: inherited.length === 0 ? outer.keywords : new Map([...outer.keywords, ...inherited]),
    when: joined(outer.when, oneOrMore(own.get("when"))),
    tags: joined(outer.tags, tagsOf(own.get("tags"))),
    environment: joined(outer.environment, oneOrMore(own.get("environment"))),
    moduleDefaults: joined(outer.moduleDefaults, oneOrMore(own.get("module_defaults"))),
    vars: joined(outer.vars, vars.size === 0 ? [] : [vars]),
    collections: joined(asList(own.get("collections")?.data).map(String), outer.collections),
  };
}
