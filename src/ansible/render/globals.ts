import { log } from "../../core/log.ts";
import { didYouMean } from "../../core/suggest.ts";
import { fail, TemplateError } from "../../jinja/errors.ts";
import { callMethod } from "../../jinja/methods/index.ts";
import { globalFunction, JINJA_GLOBALS } from "../../jinja/runtime/globals.ts";
import { Passing } from "../../jinja/runtime/source.ts";
import { cellsOf, peek, Sealed } from "../../jinja/values/cell.ts";
import { now } from "../../jinja/values/datetime.ts";
import { OMIT } from "../../jinja/values/omit.ts";
import { str } from "../../jinja/values/print.ts";
import { taint } from "../../jinja/values/taint.ts";
import { defined, type Keywords, PyFunction, truthy, Undefined, type Value } from "../../jinja/values/value.ts";
import { markUncacheable } from "../cache/cache.ts";
import type { Render } from "./render.ts";

const SHARED: ReadonlyMap<string, Value> = new Map([
  ...JINJA_GLOBALS,
  [
    "undef",
    globalFunction(
      "undef",
      "hint?",
      (hint = null) => new Undefined(truthy(hint) ? str(hint) : "a mandatory variable has not been set"),
    ),
  ],
  [
    "now",
    globalFunction("now", "utc?, fmt?", (utc = false, format = null) =>
      truthy(format) ? callMethod(now(truthy(utc)), "strftime", format) : now(truthy(utc)),
    ),
  ],
]);

export function findGlobal(name: string, render: Render): Value | undefined {
  if (/^(lookup|query|q|now)$/.test(name)) markUncacheable();
  if (name === "lookup" || name === "query" || name === "q") {
    return new PyFunction(name, (args, keywords) => callLookup(render, args, keywords, name !== "lookup"));
  }
  return name === "omit" && render.release === "2.20" ? OMIT : SHARED.get(name);
}

function callLookup(
  render: Render,
  [given = null, ...terms]: readonly Value[],
  keywords: Keywords,
  query: boolean,
): Value {
  const name = str(given);
  const { lookups } = render.project.plugins;
  const lookup =
    lookups.get(name) ??
    fail(
      `no lookup named '${name}'`,
      `${didYouMean(
        name,
        [...lookups.keys()].filter((each) => !each.includes(".")),
      )} To add your own, list it under \`lookups\` in the stack, or call registerLookup`,
    );
  const wantsList = query || truthy(keywords.get("wantlist") ?? false);
  const errors = keywords.get("errors") ?? "strict";
  const options = new Map([...keywords].filter(([key]) => !["wantlist", "errors", "allow_unsafe"].includes(key)));
  try {
    const results = lookup(render, terms.map(defined), options);
    const cells = cellsOf(results).map(peek);
    if (render.release === "2.16") cells.forEach(defined);
    return wantsList ? results : joined(cells, results);
  } catch (error) {
    const ignorable = !(error instanceof Passing || (error instanceof TemplateError && error.kind !== "other"));
    if (errors === "strict" || !ignorable) throw error;
    if (errors === "warn") log.warn(`the lookup ${taint.raised ? "" : `'${name}' `}failed, and gave nothing`);
    return wantsList ? [] : null;
  }
}

/** `lookup` gives one result as it is, and several texts with commas between. */
function joined(cells: readonly Value[], results: Value[]): Value {
  if (cells.length === 1) return cells[0] ?? null;
  const allText = cells.every((cell) => typeof cell === "string" || (cell instanceof Sealed && cell.isText));
  return allText && cells.length > 0 ? cells.map(str).join(",") : results;
}
