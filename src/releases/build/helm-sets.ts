// Values as Helm's own `--set` reads them.
import type { Data } from "../../core/data.ts";
import type { Origin } from "../../core/errors.ts";
import type { PlannedRelease } from "../../model/release.ts";
import { applySets } from "./sets.ts";

/** A float, and a number with a leading zero, stay text. */
export function typedAsByHelm(text: string): Data {
  if (/^(true|false)$/i.test(text)) return text.toLowerCase() === "true";
  if (/^null$/i.test(text)) return null;
  if (!/^(0|[1-9]\d*|[-+]\d+)$/.test(text)) return text;
  const integer = BigInt(text.replace("+", ""));
  return BigInt.asIntN(64, integer) === integer ? integer : text;
}

const ASSIGNMENT = /((?:\\.|[^\\=,])*)=(?:\{((?:\\.|[^\\}])*)\}|((?:\\.|[^\\,])*))(?:,|$)/gsy;
const ITEM = /((?:\\.|[^\\,])*)(?:,|$)/gsy;

/** The paths and values of one argument, such as `a.b=1,c={x,y}`. */
export function parseHelmSet(argument: string, type: (text: string) => Data): [path: string, value: Data][] {
  const read = (text: string): Data => type(text.replace(/\\(.)/gs, "$1"));
  const itemsOf = (list: string): Data[] =>
    [...`${list},`.matchAll(ITEM)].slice(0, -1).map(([, item = ""]) => read(item));
  return [...argument.matchAll(ASSIGNMENT)].map(([, path = "", list, scalar = ""]) => [
    path,
    list === undefined ? read(scalar) : itemsOf(list),
  ]);
}

type Valued = Pick<PlannedRelease, "values" | "integers">;

/** Puts each value over those before it, in the order given. */
export function withSets(base: Valued, sets: readonly (readonly [path: string, value: Data])[], at: Origin): Valued {
  return sets.reduce<Valued>(
    ({ values, integers }, [path, value]) => {
      const own = new Map([[path, value]]);
      return applySets(values, { merged: own, own, integers }, () => at);
    },
    { values: base.values, integers: base.integers },
  );
}
