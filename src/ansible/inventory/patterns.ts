import { messageOf, type Origin, SpecwaveError } from "../../core/errors.ts";
import { compileRegex } from "../../jinja/regex/regex.ts";
import { wildcardToRegex } from "../glob.ts";
import { tryParseAddress } from "./address.ts";
import { ALL } from "./tree.ts";

export const LOCALHOST: readonly string[] = ["localhost", "127.0.0.1", "::1"];

/** What a pattern chooses from. */
export interface PatternTarget {
  readonly hosts: readonly string[];
  readonly groups: ReadonlyMap<string, readonly string[]>;
  has(host: string): boolean;
}

/** The hosts that an Ansible pattern matches, in Ansible's order. */
export function matchPattern(target: PatternTarget, pattern: string, at?: Origin): string[] {
  const group = /^\w+$/.test(pattern) && !target.has(pattern) ? target.groups.get(pattern) : undefined;
  if (group?.length) return [...group];
  const terms = splitPattern(pattern);
  // Ansible would match every host, which nobody who left a pattern empty has asked for.
  if (terms.length === 0)
    throw new SpecwaveError({ at, message: "the host pattern is empty", hint: 'for every host, write "all"' });
  const match = (term: string): readonly string[] => matchTerm(target, term, at);
  const plain = terms.filter((term) => !/^[&!]/.test(term));
  let hosts = [
    ...new Set((plain.length > 0 ? plain : [ALL]).flatMap((term) => (target.has(term) ? [term] : match(term)))),
  ];
  for (const term of terms.filter((each) => /^[&!]/.test(each))) {
    const matched = new Set(match(term.slice(1)));
    hosts = hosts.filter((host) => matched.has(host) === term.startsWith("&"));
  }
  return hosts;
}

/** The names and wildcards in a pattern that fit no group and no host. A group without hosts is known. */
export function unknownNames(target: PatternTarget, pattern: string): string[] {
  const isKnown = (name: string): boolean => {
    const test = testFor(name, undefined);
    if (test) return [...target.groups.keys(), ...target.hosts].some(test);
    return target.groups.has(name) || target.has(name) || LOCALHOST.includes(name);
  };
  return splitPattern(pattern)
    .map((term) => term.replace(/^[&!]/, ""))
    .filter((term) => !target.has(term))
    .map((term) => subscriptOf(term)?.[1] ?? term)
    .filter((name) => !isKnown(name));
}

const subscriptOf = (term: string): RegExpExecArray | null =>
  term.startsWith("~") ? null : /^(.+)\[(?:(-?\d+)|(\d+)[:-](\d*))\]$/.exec(term);

/** Commas separate terms. Without any, colons do, unless the whole is an address. */
function splitPattern(pattern: string): string[] {
  let terms: readonly string[] = pattern.split(",");
  if (terms.length === 1 && !tryParseAddress(pattern)) terms = pattern.match(/(?:[^\s:[\]]|\[[^\]]*\])+/g) ?? [];
  return terms.map((term) => term.trim()).filter(Boolean);
}

function matchTerm(target: PatternTarget, term: string, at: Origin | undefined): readonly string[] {
  const subscript = subscriptOf(term);
  const [, name = term, index, first, last] = subscript ?? [];
  const hosts = matchName(target, name, at);
  if (!subscript || hosts.length === 0) return hosts;
  if (last === "") return hosts.slice(Number(first));
  // A range that ends at 0 gives its first host alone.
  if (Number(last) > 0) return hosts.slice(Number(first), Number(last) + 1);
  const host = hosts.at(Number(index ?? first));
  if (host !== undefined) return [host];
  throw new SpecwaveError({ at, message: `no host matches "${term}": "${name}" has only ${hosts.length}` });
}

function matchName(target: PatternTarget, name: string, at: Origin | undefined): readonly string[] {
  const test = testFor(name, at);
  const groups = test ? [...target.groups.keys()].filter(test) : [name].filter((each) => target.groups.has(each));
  const found = groups.flatMap((group) => target.groups.get(group) ?? []);
  if (test) return [...found, ...target.hosts.filter(test)];
  if (target.has(name) && (groups.length === 0 || name.includes("."))) return [...found, name];
  if (found.length > 0 || !LOCALHOST.includes(name)) return found;
  return [target.hosts.find((host) => LOCALHOST.includes(host)) ?? name];
}

/** `undefined` for a plain name. */
function testFor(name: string, at: Origin | undefined): ((name: string) => boolean) | undefined {
  if (name.startsWith("~")) return compilePattern(name.slice(1), at);
  if (!/[*?[]/.test(name)) return undefined;
  const wildcard = wildcardToRegex(name);
  return (each) => wildcard.test(each);
}

/** A test for names whose start matches a Python regular expression. */
export function compilePattern(source: string, at?: Origin): (name: string) => boolean {
  try {
    const regex = compileRegex(source);
    return (name) => regex.matchesStart(name);
  } catch (error) {
    throw new SpecwaveError({ at, message: `invalid regular expression "${source}": ${messageOf(error)}` });
  }
}
