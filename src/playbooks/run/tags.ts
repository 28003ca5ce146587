import type { AnsibleConfig } from "../../ansible/config.ts";
import { asList, type Context, type Play } from "../load/model.ts";
import type { PlayOptions } from "./options.ts";
import type { RunState } from "./state.ts";

/** The tags to run and to skip: those of ansible.cfg, and those that are given. */
export function tagOptions(
  config: AnsibleConfig,
  tags: readonly string[] = [],
  skipTags: readonly string[] = [],
): Pick<PlayOptions, "tags" | "skipTags"> {
  const all = (given: readonly string[], key: string, variable: string): string[] =>
    [...(config.getList("tags", key, variable) ?? []), ...given].map((tag) => tag.trim()).filter(Boolean);
  return { tags: all(tags, "run", "ANSIBLE_RUN_TAGS"), skipTags: all(skipTags, "skip", "ANSIBLE_SKIP_TAGS") };
}

export function tagsOf(run: RunState, play: Play, context: Context): string[] {
  const tags = context.tags.flatMap((written) => asList(run.renderStatic(written, play, context)));
  return [...new Set(tags.map(String))];
}

/** Whether `--tags` and `--skip-tags` let a task run. A handler always may. */
export function isSelected(run: RunState, play: Play, context: Context): boolean {
  if (context.isHandler) return true;
  const { tags: given, skipTags } = run.options;
  const wanted = given.length > 0 ? given : ["all"];
  const own = tagsOf(run, play, context);
  const tags = own.length > 0 ? own : ["untagged"];
  const isNamedIn = (list: readonly string[]): boolean => tags.some((tag) => list.includes(tag));
  const isUsual = !tags.includes("never");
  const runs =
    tags.includes("always") ||
    isNamedIn(wanted) ||
    (isUsual && (wanted.includes("all") || (wanted.includes("tagged") && own.length > 0)));
  if (skipTags.includes("all")) return runs && tags.includes("always") && !skipTags.includes("always");
  return runs && !isNamedIn(skipTags) && !(skipTags.includes("tagged") && own.length > 0);
}
