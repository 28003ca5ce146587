import { tryReadPair, trySplitArguments } from "../../ansible/extra-vars.ts";
import { type Data, type DataMap, originOf, setOrigins, UnsafeText } from "../../core/data.ts";
import type { Origin } from "../../core/errors.ts";
import { FREE_FORM } from "../module/define.ts";
import { type Action, Unplayable, type Written } from "./model.ts";

/** In a command's text, only these names start an argument. */
const COMMAND_ARGUMENTS = /^(creates|removes|chdir|executable|warn|stdin|stdin_add_newline|strip_empty_ends)=/;
const WHOLE_TEMPLATE = /^\{\{.*\}\}$/s;

export interface Arguments {
  readonly args: DataMap;
  readonly moreArgs: Written[];
}

/** Reads `a=1 b="two words"`. What is no pair is kept, with its blanks, as the free form. */
export function parsePairs(text: string, at: Origin, isCommand = false): Map<string, string> {
  // Outside quotes, a backslash on its own joins two lines.
  const words = trySplitArguments(text)?.filter(
    (word, index, all) => word !== "\\" && !(word === "\n" && all[index - 1] === "\\"),
  );
  if (!words) {
    const hint = "close it, or give the arguments as a mapping, with a command under `cmd`";
    throw new Unplayable({ at, message: "a quote or a template tag in these arguments is never closed", hint });
  }
  const pairs = new Map<string, string>();
  let rest = "";
  for (const word of words) {
    const pair = (isCommand ? COMMAND_ARGUMENTS : /^[^=]*$|^(?!\{[{%])/).test(word) ? tryReadPair(word) : undefined;
    if (pair) pairs.set(...pair);
    rest = pair ? rest.replace(/ $/, "") : rest + word;
  }
  if (rest.trim() !== "") pairs.set(FREE_FORM, pairs.size > 0 || !isCommand ? rest.replace(/^ +| +$/g, "") : rest);
  return pairs;
}

/** A task's arguments, from what follows its module's name and from `args`. The first of `sources` is the weakest. */
export function readArguments(action: Action, sources: readonly (Written | undefined)[]): Arguments {
  const freeForm = action.type === "module" ? action.module.freeForm : "name";
  const args: DataMap = new Map();
  const origins = new Map<Data, Origin>();
  const moreArgs: Written[] = [];
  const add = (name: Data, value: Data, at: Origin): void => {
    args.set(name, value);
    origins.set(name, at);
  };
  for (const [index, source] of sources.entries()) {
    if (!source || source.data === null) continue;
    const { data, at } = source;
    if (data instanceof Map) {
      for (const [name, value] of data) add(name, value, originOf(data, name)?.value ?? at);
    } else if (data instanceof UnsafeText) {
      for (const [name, value] of parsePairs(data.text, at, freeForm === "command"))
        add(name, new UnsafeText(value), at);
    } else if (typeof data !== "string") {
      throw new Unplayable({
        at,
        message: "a module's arguments must be a mapping or text",
        hint: 'write "name: value"',
      });
    } else if (WHOLE_TEMPLATE.test(data.trim()) && (index === 0 || !freeForm)) {
      moreArgs.push(source);
    } else if (action.type !== "lacking") {
      for (const [name, value] of parsePairs(data, at, freeForm === "command")) add(name, value, at);
    }
  }
  setOrigins(args, (name) => {
    const at = origins.get(name);
    return at && { key: at, value: at };
  });
  return { args, moreArgs };
}
