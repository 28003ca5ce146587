import type { output } from "zod/mini";
import { parseReplacement } from "../../jinja/regex/replacement.ts";
import { needed, onlyOneOf } from "../module/arguments.ts";
import { defineModule, fail } from "../module/define.ts";
import { editMessage, OTHER_ENCODINGS, openLines, pattern, splitLines } from "../module/edit.ts";
import * as p from "../module/parameters.ts";

const schema = p.object({
  path: p.path,
  state: p.presence,
  line: p.maybeText,
  regexp: p.maybeText,
  search_string: p.maybeText,
  insertafter: p.maybeText,
  insertbefore: p.maybeText,
  backrefs: p.off,
  firstmatch: p.off,
  create: p.off,
  encoding: p.maybeText,
  ...p.WRITE_PARAMETERS,
});
type Args = output<typeof schema>;

const bare = (line: string): string => line.replace(/[\r\n]+$/, "");

/** Unset when the line itself is what to look for. */
function matcherOf({ regexp, search_string }: Args): ((line: string) => boolean) | undefined {
  if (regexp !== undefined) return (line) => pattern(regexp).search(line) !== undefined;
  return search_string === undefined ? undefined : (line) => line.includes(search_string);
}

function expanded(template: string, regexp: string, line: string): string {
  const regex = pattern(regexp);
  const groups = regex.search(line)?.groups ?? [];
  return parseReplacement(template, regex.pattern)
    .map((part) => (typeof part === "string" ? part : (groups[part] ?? "")))
    .join("");
}

/** Changes `lines`, and says how. */
function ensureLine(lines: string[], args: Args): string {
  const line = needed(args.line, "line");
  const { insertafter, insertbefore, backrefs } = args;
  const find = (test: (line: string) => unknown): number =>
    args.firstmatch ? lines.findIndex(test) : lines.findLastIndex(test);
  const matches = matcherOf(args);
  const matched = matches ? find(matches) : -1;
  if (backrefs && matched < 0) return "";
  const anchor = insertbefore ?? insertafter ?? "EOF";
  const found = anchor === "EOF" || anchor === "BOF" ? -1 : find((each) => pattern(anchor).search(each));
  // With `firstmatch`, the line is looked for only as far as its own place.
  const searched = args.firstmatch && found >= 0 ? lines.slice(0, found + (insertbefore === undefined ? 2 : 1)) : lines;
  const index = matched >= 0 ? matched : searched.findLastIndex((each) => bare(each) === line);
  const old = lines[index];
  if (old !== undefined) {
    const wanted = backrefs ? expanded(line, needed(args.regexp, "regexp"), old) : line;
    lines[index] = wanted.endsWith("\n") ? wanted : `${wanted}\n`;
    return lines[index] === old ? "" : "line replaced";
  }
  const at = anchor === "BOF" ? 0 : found < 0 ? lines.length : found + (insertbefore === undefined ? 1 : 0);
  if (at > 0 && !/[\r\n]$/.test(lines[at - 1] ?? "")) lines[at - 1] += "\n";
  lines.splice(at, 0, `${line}\n`);
  return "line added";
}

export default defineModule({
  args: schema,
  aliases: { dest: "path", destfile: "path", name: "path", regex: "regexp", value: "line" },
  lacks: OTHER_ENCODINGS,
  async run({ args, host }) {
    onlyOneOf(args, "insertafter", "insertbefore");
    onlyOneOf(args, "regexp", "search_string");
    if (args.backrefs && args.state === "present") needed(args.regexp, "regexp");
    const file = await openLines(host, args.path);
    const lines = splitLines(file.text ?? "");
    if (args.state === "absent") {
      if (file.text === undefined) return { msg: "file not present" };
      const matches = matcherOf(args) ?? ((each) => bare(each) === needed(args.line, "line, regexp or search_string"));
      const kept = lines.filter((each) => !matches(each));
      const found = lines.length - kept.length;
      const written = await file.save(kept.join(""), args);
      return {
        found,
        backup: written.backup ?? "",
        msg: editMessage(found > 0 ? `${found} line(s) removed` : "", written),
      };
    }
    if (file.text === undefined && !args.create) fail(`Destination ${args.path} does not exist !`, { rc: 257 });
    const msg = ensureLine(lines, args);
    if (file.text === undefined && msg === "") return { msg, backup: "" };
    const written = await file.save(lines.join(""), { ...args, parents: true });
    return { backup: written.backup ?? "", msg: editMessage(msg, written) };
  },
});
