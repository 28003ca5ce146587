// `--list-hosts`, `--list-tasks` and `--list-tags`, in the words and the layout of ansible-playbook.
import { compareText } from "../jinja/values/text.ts";
import { type Play, type Playbook, type Step, type Task, titleOf } from "./load/model.ts";
import { hostsOf, nameOf, patternOf } from "./run/play.ts";
import type { RunState } from "./run/state.ts";
import { isSelected, tagsOf } from "./run/tags.ts";

export interface Listed {
  readonly listHosts?: boolean;
  readonly listTasks?: boolean;
  readonly listTags?: boolean;
}

/** What is in `rescue` and `always` is not listed. */
function listedTasks(step: Step): Task[] {
  if (step.kind === "task") return [step];
  return [...(step.kind === "role" ? step.dependencies : []), ...step.body].flatMap(listedTasks);
}

const sorted = (tags: Iterable<string>): string[] => [...new Set(tags)].sort(compareText);

function describePlay(run: RunState, play: Play, index: number, { listHosts, listTasks, listTags }: Listed): string[] {
  const pattern = patternOf(run, play);
  const lines = [
    "",
    `  play #${index + 1} (${pattern.join(",")}): ${nameOf(run, play)}\tTAGS: [${tagsOf(run, play, play.context).join(",")}]`,
  ];
  if (listHosts) {
    const hosts = hostsOf(run, play);
    lines.push(
      `    pattern: [${pattern.map((each) => `'${each}'`).join(", ")}]`,
      `    hosts (${hosts.length}):`,
      ...hosts.map((host) => `      ${host}`),
    );
  }
  const tasks = play.sections
    .flat()
    .flatMap(listedTasks)
    .filter(({ context }) => isSelected(run, play, context));
  const tags = tasks.map(({ context }) => sorted(tagsOf(run, play, context)));
  if (listTasks)
    lines.push(
      "    tasks:",
      ...tasks.map(
        (task, each) => `      ${task.name ? titleOf(task) : task.actionName}\tTAGS: [${tags[each]?.join(", ")}]`,
      ),
    );
  if (listTags) lines.push(`      TASK TAGS: [${sorted(tags.flat()).join(", ")}]`);
  return lines;
}

export function describePlaybook(run: RunState, { file, plays }: Playbook, listed: Listed): string[] {
  const isAny = listed.listHosts || listed.listTasks || listed.listTags;
  return [
    "",
    `playbook: ${file}`,
    ...(isAny ? plays.flatMap((play, index) => describePlay(run, play, index, listed)) : []),
  ];
}
