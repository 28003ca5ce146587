import { callValue } from "../values/access.ts";
import { cellsOf, listOf, peek } from "../values/cell.ts";
import { DictView } from "../values/collections.ts";
import { Dict } from "../values/dict.ts";
import { isMissing, type Keywords, PyFunction, rejectFailure, type Value } from "../values/value.ts";
import { firstMissing, undefinedResult } from "./environment.ts";
import { detach, detachItems, isLiteral, noteLiteral } from "./literals.ts";

/** 2.20 calls nothing that has an undefined argument, and unrolls a view of a dict. */
export function invokeGuarded(target: Value, args: readonly Value[], keywords: Keywords): Value {
  const missing = isMissing(target) ? target : firstMissing(args, keywords);
  // Ansible skips the call for a failed argument too, but ours may have failed only for want of a filter.
  if (missing) rejectFailure(missing);
  if (missing) return missing;
  try {
    const cut = target instanceof PyFunction && /^(update|extend)$/.test(target.name) && upToUndefined(args[0] ?? null);
    if (cut) {
      callValue(target, [cut.before]);
      return cut.found;
    }
    const result = callValue(target, args, keywords);
    if (result instanceof DictView) return listOfView(result);
    return target instanceof PyFunction && target.name === "copy" ? detachItems(result) : detach(result);
  } catch (error) {
    return undefinedResult(error, "2.20");
  }
}

function listOfView(view: DictView): Value {
  const items = view.iterate() as Value[];
  if (!isLiteral(view.dict)) return items;
  return detachItems(view.typeName === "dict_items" ? view.dict.pairs().map(noteLiteral) : items);
}

/** `update` and `extend` stop at an undefined item, having taken those before it. */
function upToUndefined(source: Value): { before: Value; found: Value } | undefined {
  const items = source instanceof Dict ? source.values() : source;
  if (!Array.isArray(items)) return undefined;
  const cells = cellsOf(items);
  const index = cells.findIndex((cell) => isMissing(peek(cell)));
  if (index === -1) return undefined;
  const found = peek(cells[index] ?? null);
  rejectFailure(found);
  return {
    before: source instanceof Dict ? new Dict(source.cells().slice(0, index)) : listOf(cells.slice(0, index)),
    found,
  };
}
