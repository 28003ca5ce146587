import { array, type output } from "zod/mini";
import { literally } from "../../core/regexp.ts";
import { onlyOneOf } from "../module/arguments.ts";
import { defineModule, fail } from "../module/define.ts";
import { openText, splitLines } from "../module/edit.ts";
import { describeFile } from "../module/file-stat.ts";
import * as p from "../module/parameters.ts";

const schema = p.object({
  path: p.path,
  section: p.maybeText,
  section_has_values: p.optional(array(p.object({ option: p.text, value: p.maybeText, values: p.maybeList }))),
  option: p.maybeText,
  value: p.maybeText,
  values: p.maybeList,
  state: p.presence,
  exclusive: p.on,
  no_extra_spaces: p.off,
  ignore_spaces: p.off,
  allow_no_value: p.off,
  modify_inactive_option: p.on,
  create: p.on,
  follow: p.off,
  backup: p.off,
  ...p.FILE_PARAMETERS,
});
type Args = output<typeof schema>;

interface Setting {
  readonly isActive: boolean;
  /** Unset for an option with no `=`. */
  readonly value?: string;
}

function settingIn(line: string, option: string): Setting | undefined {
  const match = new RegExp(`^[ \\t]*([#;]?)[ \\t]*${literally(option)}[ \\t]*(?:=[ \\t]*(.*)|$)`).exec(
    line.replace(/\r?\n$/, ""),
  );
  return match ? { isActive: match[1] === "", value: match[2] } : undefined;
}

const lineFor = ({ option, no_extra_spaces }: Args, value: string | undefined): string =>
  value === undefined ? `${option}\n` : `${option}${no_extra_spaces ? "=" : " = "}${value}\n`;

/** Gives the section's new lines, and what was done. */
function setOption(
  old: readonly string[],
  option: string,
  values: readonly (string | undefined)[],
  args: Args,
): [string[], string] {
  const lines: (string | undefined)[] = [...old];
  const places = old.flatMap((line, index) => {
    const setting = settingIn(line, option);
    return setting && (setting.isActive || args.modify_inactive_option) ? [{ index, ...setting }] : [];
  });
  const missing = [...values];
  const spare = places.filter(({ index, value, isActive }) => {
    const found = missing.indexOf(value ?? (missing.includes("") ? "" : undefined));
    if (found < 0) return true;
    const [wanted] = missing.splice(found, 1);
    if (!(args.ignore_spaces && isActive)) lines[index] = lineFor(args, wanted);
    return false;
  });
  if (args.exclusive)
    for (const { index } of spare) lines[index] = missing.length > 0 ? lineFor(args, missing.shift()) : undefined;
  const kept = lines.filter((line) => line !== undefined);
  const end = kept.findLastIndex((line) => !/^[ \t]*([#;].*)?\r?\n$/.test(line)) + 1;
  kept.splice(end, 0, ...missing.map((value) => lineFor(args, value)));
  return [kept, missing.length > 0 ? "option added" : "option changed"];
}

function edit(lines: string[], args: Args): string {
  const { section, option, state } = args;
  const values = [...new Set(args.values ?? (args.value === undefined ? [] : [args.value]))];
  if (state === "present" && values.length === 0 && !args.allow_no_value)
    fail("value or values is required, unless allow_no_value is set");
  const wanted = values.length > 0 ? values : [undefined];
  const header = section && new RegExp(`^\\[\\s*${literally(section.trim())}\\s*\\]`);
  const bodyAt = (start: number): string[] => {
    const next = lines.findIndex((line, index) => index > start && line.startsWith("["));
    return lines.slice(start + 1, next < 0 ? undefined : next);
  };
  const marks = (args.section_has_values ?? []).map((mark) => ({
    option: mark.option,
    values: mark.values ?? (mark.value === undefined ? [] : [mark.value]),
  }));
  const hasMarks = (start: number): boolean =>
    marks.every((mark) =>
      bodyAt(start).some((line) => {
        const setting = settingIn(line, mark.option);
        return setting && (mark.values.length === 0 || mark.values.includes(setting.value ?? ""));
      }),
    );
  const at = header ? lines.findIndex((line, index) => header.test(line) && hasMarks(index)) : -1;
  if (header && at < 0) {
    if (state === "absent") return "OK";
    const marking = marks
      .filter((mark) => mark.option !== option)
      .flatMap((mark) => mark.values.map((value) => lineFor({ ...args, option: mark.option }, value)));
    lines.push(`[${section}]\n`, ...marking, ...(option ? wanted.map((value) => lineFor(args, value)) : []));
    return option ? "section and option added" : "only section added";
  }
  const body = bodyAt(at);
  if (!option) {
    if (state === "absent") lines.splice(Math.max(at, 0), body.length + (header ? 1 : 0));
    return "section removed";
  }
  const stays = (line: string): boolean => {
    const setting = settingIn(line, option);
    return !setting?.isActive || (!args.exclusive && values.length > 0 && !values.includes(setting.value ?? ""));
  };
  const [edited, msg] =
    state === "absent" ? [body.filter(stays), "option changed"] : setOption(body, option, wanted, args);
  lines.splice(at + 1, body.length, ...edited);
  return msg;
}

export default defineModule({
  args: schema,
  aliases: { dest: "path" },
  async run({ args, host }) {
    onlyOneOf(args, "value", "values");
    const { path } = args;
    const file = await openText(host, path);
    if (file.text === undefined && !args.create) fail(`Destination ${path} does not exist!`, { rc: 257 });
    // An empty file starts with an empty line, as it does with Ansible.
    const before = (file.text ?? "").replace(/^\uFEFF/, "").replaceAll("\r\n", "\n") || "\n";
    const lines = splitLines(before.endsWith("\n") ? before : `${before}\n`);
    const msg = edit(lines, args);
    const isSame = lines.join("") === before;
    if (isSame && file.text === undefined) return { path, msg: "OK" };
    const options = { ...args, parents: true };
    const written =
      isSame || args.follow
        ? await file.save(isSame ? (file.text ?? "") : lines.join(""), options)
        : await file.replace(lines.join(""), options);
    return { path, backup_file: written.backup, msg: isSame ? "OK" : msg, ...describeFile(written.stat) };
  },
});
