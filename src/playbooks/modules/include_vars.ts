import { readdirSync } from "node:fs";
import { extname, join } from "node:path";
import { combineVariables } from "../../ansible/data-file.ts";
import type { DataMap } from "../../core/data.ts";
import { messageOf } from "../../core/errors.ts";
import { isFolder } from "../../core/files.ts";
import { needed, onlyOneOf } from "../module/arguments.ts";
import { defineModule, FREE_FORM, fail } from "../module/define.ts";
import { pattern } from "../module/edit.ts";
import * as p from "../module/parameters.ts";

/** A folder's own files come before those of the folders in it. */
function filesUnder(folder: string, depth: number): string[] {
  const paths = readdirSync(folder)
    .sort()
    .map((name) => join(folder, name));
  const deeper = depth === 1 ? [] : paths.filter(isFolder).flatMap((inner) => filesUnder(inner, depth - 1));
  return [...paths.filter((path) => !isFolder(path)), ...deeper];
}

export default defineModule({
  args: p.object({
    [FREE_FORM]: p.maybeText,
    file: p.maybeText,
    dir: p.maybeText,
    name: p.maybeText,
    depth: p.fallback(p.whole, 0),
    files_matching: p.maybeText,
    ignore_files: p.noItems,
    extensions: p.fallback(p.list, ["json", "yaml", "yml"]),
    ignore_unknown_extensions: p.off,
    hash_behaviour: p.optional(p.choice(["replace", "merge"])),
  }),
  freeForm: "name",
  run({ args, task }) {
    onlyOneOf(args, FREE_FORM, "file", "dir");
    function filesIn(folder: string): string[] {
      const named = filesUnder(folder, args.depth).filter((path) => {
        const name = path.slice(path.lastIndexOf("/") + 1);
        return (
          pattern(args.files_matching ?? "").search(name) &&
          !args.ignore_files.some((each) => pattern(`${each}$`).search(name))
        );
      });
      const odd = named.filter((path) => !args.extensions.includes(extname(path).slice(1)));
      if (odd.length > 0 && !args.ignore_unknown_extensions)
        fail(`${odd[0]} has none of the extensions ${args.extensions.join(", ")}`);
      return named.filter((path) => !odd.includes(path));
    }
    try {
      const files = args.dir
        ? filesIn(task.findFile(task.variable("role_path") ? "vars" : ".", args.dir))
        : [task.findFile("vars", needed(args.file ?? args[FREE_FORM], "file").trim())];
      const merge = args.hash_behaviour && args.hash_behaviour === "merge";
      const read = combineVariables(files.map(task.readVariables), merge ?? false);
      const variables: DataMap = args.name ? new Map([[args.name, read]]) : read;
      task.setVariables("include_vars", variables, { merge });
      return { ansible_included_var_files: files, ansible_facts: variables };
    } catch (error) {
      return fail(messageOf(error), { ansible_included_var_files: [], ansible_facts: {} });
    }
  },
});
