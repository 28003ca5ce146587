import { statSync } from "node:fs";
import { basename } from "node:path";
import { UnsafeText } from "../../core/data.ts";
import { defineModule, fail } from "../module/define.ts";
import { deliver } from "../module/deliver.ts";
import * as p from "../module/parameters.ts";

const SYNTAX = {
  block_start_string: p.maybeText,
  block_end_string: p.maybeText,
  variable_start_string: p.maybeText,
  variable_end_string: p.maybeText,
  comment_start_string: p.maybeText,
  comment_end_string: p.maybeText,
  newline_sequence: p.maybeText,
  trim_blocks: p.maybeFlag,
  lstrip_blocks: p.maybeFlag,
};

function encoded(text: string, encoding: string): Buffer {
  const name = encoding.toLowerCase().replace(/[-_]/g, "");
  if (name === "utf8") return Buffer.from(text);
  if (name === "utf8sig") return Buffer.from(`\uFEFF${text}`);
  if (name === "utf16" || name === "utf16le") return Buffer.from(name === "utf16" ? `\uFEFF${text}` : text, "utf16le");
  const fits = [...text].every((character) => character.charCodeAt(0) < (name === "ascii" ? 128 : 256));
  return fits ? Buffer.from(text, "latin1") : fail(`the text cannot be written in ${encoding}`);
}

export default defineModule({
  args: p.object({
    src: p.text,
    dest: p.path,
    force: p.on,
    follow: p.off,
    output_encoding: p.fallback(p.text, "utf-8"),
    directory_mode: p.mode,
    ...SYNTAX,
    ...p.WRITE_PARAMETERS,
  }),
  lacks: { output_encoding: /^(?!(utf[-_]?(8([-_]?sig)?|16([-_]?le)?)|ascii|latin[-_]?1|iso[-_]?8859[-_]?1)$)/i },
  run({ args, host, task }) {
    const source = task.findFile("templates", args.src);
    const given = Object.entries(args).filter(([name, value]) => name in SYNTAX && value !== undefined);
    const syntax = Object.fromEntries(given) as Record<string, string | boolean>;
    if (args.newline_sequence)
      syntax.newline_sequence = args.newline_sequence.replace("\\r", "\r").replace("\\n", "\n");
    const own = new Map([
      ["template_path", new UnsafeText(args.src)],
      ["template_destpath", new UnsafeText(args.dest)],
    ]);
    const text = task.renderFile(source, given.length > 0 ? syntax : undefined, own);
    const mode = args.mode === "preserve" ? statSync(source).mode & 0o7777 : args.mode;
    return deliver(host, encoded(text, args.output_encoding), basename(source), { ...args, mode });
  },
});
