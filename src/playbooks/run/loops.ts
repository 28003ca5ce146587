import { type Data, type DataMap, fromPlain, UnsafeText } from "../../core/data.ts";
import { SpecwaveError } from "../../core/errors.ts";
import { isSecret } from "../../core/secret.ts";
import { RenderError } from "../../jinja/errors.ts";
import { entriesOf } from "../load/keywords.ts";
import type { Keywords, Task } from "../load/model.ts";
import type { Evaluator } from "./evaluate.ts";
import { opened, sealed } from "./secrets.ts";

const TERMS = "specwave_terms";

export function controlOf({ keywords }: Task): Keywords {
  const control = keywords.get("loop_control");
  return control ? entriesOf(control.data, "loop_control", control.at) : new Map();
}

/** `with_first_found` passes over a name that needs an undefined variable. */
function definedParts(data: Data, evaluate: (data: Data) => Data): Data {
  const parts = (items: readonly Data[]): Data[] =>
    items.map((item) => definedParts(item, evaluate)).filter((item) => item !== null);
  if (Array.isArray(data)) return parts(data);
  if (data instanceof Map) return new Map([...data].map(([key, value]) => [key, definedParts(value, evaluate)]));
  try {
    return evaluate(data);
  } catch (error) {
    if (error instanceof RenderError && error.kind === "undefined") return null;
    throw error;
  }
}

/** The items of a task's loop, each fit to be a variable. */
export function itemsOf(
  { data, at, lookup }: NonNullable<Task["loop"]>,
  actionName: string,
  evaluator: Evaluator,
): Data[] {
  const evaluate = (part: Data): Data => sealed(evaluator.variables.scope.evaluate(part, { at }));
  const name = lookup?.replace(/^ansible\.(builtin|legacy)\./, "");
  const value = opened(name === "first_found" ? definedParts(data, evaluate) : evaluate(data));
  if (name === undefined) {
    if (Array.isArray(value)) return value;
    throw new SpecwaveError({
      at,
      message: "`loop` needs a list",
      hint: "use query() in place of lookup(), or dict2items for a mapping",
    });
  }
  const terms = Array.isArray(value) ? value : [value];
  // Through a lookup, one secret would make every item secret as a whole.
  if (name === "list") return terms;
  if (name === "items") return terms.flatMap(opened);
  const maps = terms.map(opened);
  if (name === "dict" && maps.every((each) => each instanceof Map)) {
    return maps.flatMap((map) => [...map].map(([key, item]) => fromPlain({ key, value: item })));
  }
  const subfolder = /template/.test(actionName) ? "templates" : /var/.test(actionName) ? "vars" : "files";
  const { scope } = evaluator.with(
    new Map<Data, Data>([
      [TERMS, terms],
      [`${TERMS}_of`, new UnsafeText(name)],
    ]),
    { subfolder },
  ).variables;
  const found = opened(sealed(scope.expression(`query(${TERMS}_of, *${TERMS})`, at)));
  return Array.isArray(found) ? found : isSecret(found) || found !== null ? [found] : [];
}

/** The variables of one turn of a loop. They are also fields of that item's result. */
export function loopVariables(items: readonly Data[], index: number, control: Keywords, evaluator: Evaluator): DataMap {
  const name = evaluator.text(control.get("loop_var")) ?? "item";
  const indexName = evaluator.text(control.get("index_var"));
  const variables = new Map<Data, Data>([
    [name, items[index] ?? null],
    ["ansible_loop_var", name],
  ]);
  if (indexName) variables.set(indexName, BigInt(index)).set("ansible_index_var", indexName);
  if (!evaluator.flag(control.get("extended"))) return variables;
  const { length } = items;
  const details = {
    index: index + 1,
    index0: index,
    first: index === 0,
    last: index === length - 1,
    length,
    revindex: length - index,
    revindex0: length - index - 1,
  };
  const loop = fromPlain(details) as DataMap;
  if (evaluator.flag(control.get("extended_allitems")) ?? true) loop.set("allitems", items as Data[]);
  if (index + 1 < length) loop.set("nextitem", items[index + 1] ?? null);
  if (index > 0) loop.set("previtem", items[index - 1] ?? null);
  return variables.set("ansible_loop", loop);
}
