import { type Report, VERDICTS } from "../../../check/render/result.ts";
import { countOf } from "../../../core/prose.ts";
import { printable } from "../../../core/terminal.ts";
import { type Block, type Outline, outline } from "./outline.ts";

/** GitHub takes 65,536 characters in a comment. The rest is left for whoever posts it. */
const MOST_BYTES = 60_000;
const LONGEST_LINE = 500;

const clip = (text: string): string =>
  text.length > LONGEST_LINE ? `${[...text].slice(0, LONGEST_LINE).join("")}…` : text;

/** More backticks than the text has in a row. */
function fenceFor(text: string, least: number): string {
  return "`".repeat((text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), least));
}

/** Inside code, users' text is neither markup, nor a link, nor a mention. */
function code(text: string): string {
  const shown = clip(printable(text));
  const fence = fenceFor(shown, 1);
  return fence.length > 1 ? `${fence} ${shown} ${fence}` : `\`${shown}\``;
}

function formatBlock({ verdict, title, body, audience }: Block): string {
  const lines = [...body.map(clip), ...audience.map((line) => `# ${printable(line)}`)].join("\n");
  const fence = fenceFor(lines, 3);
  return `**${verdict}** ${code(title)}\n\n${fence}diff\n${lines}\n${fence}`;
}

function formatTable({ stacks }: Outline): string[] {
  const verdicts = Object.keys(VERDICTS).filter((verdict) =>
    stacks.some(({ counts }) => counts.some(([each]) => each === verdict)),
  );
  const rows = stacks.map(({ stack, counts, restarts }) => [
    code(stack).replaceAll("|", "\\|"),
    ...verdicts.map((verdict) => counts.find(([each]) => each === verdict)?.[1] ?? 0),
    restarts,
  ]);
  const table = [["stack", ...verdicts, "service restarts"], ["---", ...verdicts.map(() => "---:"), "---:"], ...rows];
  return stacks.length > 0 ? [table.map((cells) => `| ${cells.join(" | ")} |`).join("\n")] : [];
}

/** One pull request comment. What does not fit is left out, and counted. */
export function formatMarkdown(report: Report, full: boolean): string {
  const summary = outline(report, full);
  const pieces = [
    "### render-check",
    `${summary.conclusion} Compared ${report.tree} with ${code(report.base)}.`,
    ...formatTable(summary),
  ];
  let room = MOST_BYTES - Buffer.byteLength(pieces.join("\n\n"));
  let leftOut = 0;
  for (const block of summary.blocks.map(formatBlock)) {
    const size = Buffer.byteLength(block) + 2;
    if (size > room) leftOut++;
    else {
      pieces.push(block);
      room -= size;
    }
  }
  if (leftOut > 0)
    pieces.push(`${countOf(leftOut, "more item")} did not fit. Run \`specwave render-check\` to see all.`);
  return pieces.join("\n\n");
}
