import { packageNames } from "../module/apt.ts";
import { needed, textOf } from "../module/arguments.ts";
import { defineModule, fail } from "../module/define.ts";
import * as p from "../module/parameters.ts";
import { linesOf } from "../module/shell.ts";

export default defineModule({
  args: p.object({
    name: p.text,
    question: p.maybeText,
    vtype: p.optional(
      p.choice(["boolean", "error", "multiselect", "note", "password", "seen", "select", "string", "text", "title"]),
    ),
    value: p.optional(p.data),
    unseen: p.off,
  }),
  aliases: { pkg: "name", selection: "question", setting: "question", answer: "value" },
  async run({ args, host, task }) {
    const { name, question } = args;
    const rows = linesOf(await host.output(["debconf-show", ...packageNames([name])])).map(
      (line) => /^[* ]*([^:]*):\s*(.*)$/.exec(line) ?? [],
    );
    const current: Record<string, string> = Object.fromEntries(rows.map(([, key, value]) => [key, value]));
    if (question === undefined) return { current };
    const [vtype, given] = [needed(args.vtype, "vtype"), needed(args.value, "value")];
    const text = Array.isArray(given) ? given.map(textOf).sort().join(", ") : textOf(given);
    const value = vtype === "boolean" ? text.toLowerCase() : text;
    if (/\s/.test(name + question) || value.includes("\n"))
      fail("a name and a question hold no blank, and a value no line break");
    let old = current[question];
    if (vtype === "password") {
      task.hide(value);
      old = /^0 (.*)$/m.exec(
        (await host.run(["debconf-communicate", name], { stdin: `GET ${question}\n` })).stdout,
      )?.[1];
    } else if (vtype === "multiselect") old = old?.split(", ").sort().join(", ");
    if (old === value) return { current };
    if (vtype !== "password") host.noteDiff(question, `${old ?? ""}\n`, `${value}\n`);
    await host.change(["debconf-set-selections", ...(args.unseen ? ["-u"] : [])], {
      stdin: `${name} ${question} ${vtype} ${value}\n`,
    });
    return vtype === "password" ? {} : { current: { [question]: value }, previous: { [question]: old ?? "" } };
  },
});
