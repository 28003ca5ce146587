import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./project.ts";

/** The cases in a file under test/cases, one JSON object a line. */
export function readCases(file) {
  const lines = readFileSync(join(ROOT, "test", "cases", file), "utf8").split("\n");
  return lines.filter(Boolean).map((line) => JSON.parse(line));
}
