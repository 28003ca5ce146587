import { defineModule, fail } from "../module/define.ts";
import { editMessage, OTHER_ENCODINGS, openLines, pattern } from "../module/edit.ts";
import * as p from "../module/parameters.ts";

export default defineModule({
  args: p.object({
    path: p.path,
    regexp: p.text,
    replace: p.fallback(p.text, ""),
    after: p.maybeText,
    before: p.maybeText,
    encoding: p.maybeText,
    ...p.WRITE_PARAMETERS,
  }),
  aliases: { dest: "path", destfile: "path", name: "path" },
  lacks: OTHER_ENCODINGS,
  async run({ args, host }) {
    const { after, before } = args;
    const file = await openLines(host, args.path);
    const text = file.text ?? fail(`Path ${args.path} does not exist !`, { rc: 257 });
    let [start, end] = [0, text.length];
    if (after || before) {
      // The last group finds out where the section ends.
      const regex = pattern(`(?s)${after ?? ""}(?P<section>.*${after && before ? "?" : ""})(?P<rest>${before ?? ""})`);
      const match = regex.search(text);
      if (!match) return { rc: 0, msg: "Pattern for before/after params did not match the given file" };
      const lengthOf = (name: string): number => match.groups[regex.pattern.names.get(name) ?? 0]?.length ?? 0;
      end = match.end - lengthOf("rest");
      start = end - lengthOf("section");
    }
    const replaced = pattern(args.regexp, { multiline: true }).replace(text.slice(start, end), args.replace);
    const written = await file.save(text.slice(0, start) + replaced.text + text.slice(end), args);
    return {
      rc: 0,
      backup_file: written.backup,
      msg: editMessage(written.contentChanged ? `${replaced.count} replacements made` : "", written),
    };
  },
});
