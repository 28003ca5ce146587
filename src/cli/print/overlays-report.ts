import { placeOf, section } from "../../check/text.ts";
import type { Leaf, VarsReport } from "../../check/variables/overlays.ts";
import { table } from "../../core/terminal.ts";

const listOf = (leaves: readonly Leaf[]): string[] => table(leaves.map(({ at, variable }) => [placeOf(at), variable]));

function summaryOf({ base, overlays, unread, readByOne }: VarsReport): string[] {
  const countIn = (leaves: readonly Leaf[], file: string): number =>
    leaves.filter(({ at }) => at?.file === file).length;
  const row = (file: string, ...counts: (number | string)[]): string[] =>
    [file, ...counts, countIn(unread, file), countIn(readByOne, file)].map(String);
  return table([
    ["file", "leaves", "differing", "copies", "its own", "unread", "one reader"],
    ...(base ? [row(base.file, base.leaves, "-", "-", "-")] : []),
    ...overlays.map((each) => row(each.file, each.leaves, each.differing, each.copies, each.onlyInOverlay)),
  ]);
}

/** The lists can run to pages, so the summary comes last, where a terminal leaves it in view. */
export function formatVarsReport(report: VarsReport): string {
  const { stack, base, overlays, unread, readByOne, stacksCounted, incomplete } = report;
  if (!base) return `The stack ${stack} has no vars files.`;
  const byService = readByOne.toSorted((a, b) => a.service.localeCompare(b.service, "en"));
  const lines = [
    ...overlays.flatMap(({ file, variables }) => [
      ...section(`In ${file}, differing from the base`, listOf(variables.differing)),
      ...section(`In ${file} only`, listOf(variables.onlyInOverlay)),
      ...section(`In ${file}, copies of the base, which can go`, listOf(variables.copies)),
    ]),
    ...section("Read by nothing", listOf(unread)),
    ...section(
      "Read by one service, so at home in its spec",
      table(byService.map(({ service, at, variable }) => [service, placeOf(at), variable])),
    ),
    "",
    ...summaryOf(report),
    "",
    `Reads were counted in: ${stacksCounted.join(", ")}.`,
    ...(incomplete.length > 0 ? [`These do not render, and may read more: ${incomplete.join(", ")}.`] : []),
  ];
  return lines.join("\n").trimStart();
}
