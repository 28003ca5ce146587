import type { output } from "zod/mini";
import { onlyOneOf } from "../module/arguments.ts";
import { defineModule, fail } from "../module/define.ts";
import { editMessage, OTHER_ENCODINGS, openText, pattern, splitLines } from "../module/edit.ts";
import * as p from "../module/parameters.ts";

const schema = p.object({
  path: p.path,
  state: p.presence,
  block: p.fallback(p.text, ""),
  marker: p.fallback(p.text, "# {mark} ANSIBLE MANAGED BLOCK"),
  marker_begin: p.fallback(p.text, "BEGIN"),
  marker_end: p.fallback(p.text, "END"),
  insertafter: p.maybeText,
  insertbefore: p.maybeText,
  append_newline: p.off,
  prepend_newline: p.off,
  create: p.off,
  encoding: p.maybeText,
  ...p.WRITE_PARAMETERS,
});

function placeFor(lines: readonly string[], { insertafter, insertbefore }: output<typeof schema>): number {
  const anchor = insertafter ?? insertbefore ?? "EOF";
  if (anchor === "EOF") return lines.length;
  if (insertbefore === "BOF") return 0;
  const regex = pattern(anchor);
  let index = lines.findLastIndex((line) => regex.search(line));
  // A pattern with the flag `m` is matched against the whole text.
  if (/^\(\?[a-z]*m/.test(anchor)) {
    const text = lines.join("");
    const match = regex.search(text);
    index = match ? text.slice(0, insertafter === undefined ? match.start : match.end).split("\n").length - 1 : -1;
  }
  return index < 0 ? lines.length : index + (insertafter === undefined ? 0 : 1);
}

export default defineModule({
  args: schema,
  aliases: { dest: "path", destfile: "path", name: "path", content: "block" },
  lacks: OTHER_ENCODINGS,
  async run({ args, host }) {
    onlyOneOf(args, "insertafter", "insertbefore");
    const file = await openText(host, args.path);
    if (file.text === undefined && !args.create) fail(`Path ${args.path} does not exist !`, { rc: 257 });
    if (file.text === undefined && args.state === "absent") return { msg: `File ${args.path} not present` };
    const [begin = "", end = ""] = [args.marker_begin, args.marker_end].map(
      (mark) => `${args.marker.replaceAll("{mark}", () => mark)}\n`,
    );
    const isWanted = args.state === "present" && args.block !== "";
    const block = isWanted
      ? [begin, ...splitLines(args.block.endsWith("\n") ? args.block : `${args.block}\n`), end]
      : [];
    const lines = splitLines(file.text ?? "");
    const [first, last] = [lines.lastIndexOf(begin), lines.lastIndexOf(end)];
    const isThere = first >= 0 && last >= 0;
    let at = isThere ? Math.min(first, last) : placeFor(lines, args);
    if (isThere) lines.splice(at, Math.abs(last - first) + 1);
    if (at > 0 && !lines[at - 1]?.endsWith("\n")) lines[at - 1] += "\n";
    const isBlank = (line: string | undefined): boolean => line === undefined || /^\r?\n$/.test(line);
    if (args.state === "present" && args.prepend_newline && !isBlank(lines[at - 1])) lines.splice(at++, 0, "\n");
    if (args.state === "present" && args.append_newline && !isBlank(lines[at])) lines.splice(at, 0, "\n");
    const written = await file.save([...lines.slice(0, at), ...block, ...lines.slice(at)].join(""), {
      ...args,
      parents: true,
    });
    const msg = !written.contentChanged
      ? ""
      : file.text === undefined
        ? "File created"
        : isWanted
          ? "Block inserted"
          : "Block removed";
    return { msg: editMessage(msg, written), backup_file: written.backup };
  },
});
