import { styleText } from "node:util";
import type { Report } from "../../../check/render/result.ts";
import { countOf } from "../../../core/prose.ts";
import { printable } from "../../../core/terminal.ts";
import { type Block, outline, type StackSummary } from "./outline.ts";

type Style = Parameters<typeof styleText>[0];

const WIDTH = 116;
const LINE_STYLES: Readonly<Record<string, Style>> = { "-": "red", "+": "green", "!": "yellow", "@": "cyan" };

const paint = (style: Style | undefined, text: string): string =>
  style && process.stdout.isTTY && process.stdout.hasColors() ? styleText(style, text) : text;

/** Breaks a list after its commas. */
function wrap(list: string): string[] {
  const lines: string[] = [];
  for (const item of list.split(/(?<=,)/)) {
    const last = lines.at(-1);
    if (last !== undefined && last.length + item.length < WIDTH) lines[lines.length - 1] = last + item;
    else lines.push(last === undefined ? item : `  ${item.trimStart()}`);
  }
  return lines;
}

function formatBlock({ verdict, title, body, audience }: Block): string {
  const lines = [
    ...body.map((line) => paint(LINE_STYLES[line.charAt(0)], line)),
    ...audience.map(printable).flatMap(wrap),
  ];
  return [paint("bold", `${verdict}  ${printable(title)}`), ...lines.map((line) => `  ${line}`)].join("\n");
}

function formatStack({ stack, counts, restarts }: StackSummary): string {
  const verdicts = counts.map(([verdict, count]) => `${count} ${verdict}`).join(", ");
  return `${printable(stack)}: ${verdicts}${restarts > 0 ? `; ${countOf(restarts, "restart")}` : ""}`;
}

export function formatText(report: Report, full: boolean): string {
  const { blocks, stacks, conclusion } = outline(report, full);
  const summary = [...(stacks.length > 1 ? stacks.map(formatStack) : []), paint("bold", conclusion)];
  return [
    `Comparing ${report.tree} with ${printable(report.base)}.`,
    ...blocks.map(formatBlock),
    summary.join("\n"),
  ].join("\n\n");
}
