import { createHash, randomBytes } from "node:crypto";
import { type BuiltinTable, builtin } from "../../jinja/builtin.ts";
import { fail } from "../../jinja/errors.ts";
import { cellsIn, wrongType } from "../../jinja/filters/arguments.ts";
import { needInteger } from "../../jinja/filters/numbers.ts";
import { floorDivide } from "../../jinja/time/calendar.ts";
import { isIterable } from "../../jinja/values/access.ts";
import { listOf, peek } from "../../jinja/values/cell.ts";
import { Dict } from "../../jinja/values/dict.ts";
import { toRatio } from "../../jinja/values/numbers.ts";
import { defined, truthy, Undefined, type Value } from "../../jinja/values/value.ts";
import { Twister } from "./twister.ts";

const toBigInt = (bytes: Buffer): bigint => BigInt(`0x${bytes.toString("hex")}`);

/** Python's `hash` of a float, unsigned. */
function floatHash(value: number): bigint {
  const [top, bottom] = toRatio(Math.abs(value));
  const halvings = bottom.toString(2).length - 1;
  const hash = (top << BigInt(61 - (halvings % 61))) % (2n ** 61n - 1n);
  return BigInt.asUintN(64, value >= 0 ? hash : hash === 1n ? -2n : -hash);
}

/** As `random.Random(seed)`. None gives an unpredictable one. */
export function seeded(seed: Value): Twister {
  if (seed === null) return new Twister(toBigInt(randomBytes(64)));
  if (typeof seed === "bigint" || typeof seed === "boolean") return new Twister(BigInt(seed));
  if (typeof seed === "number" && Number.isFinite(seed)) return new Twister(floatHash(seed));
  if (typeof seed !== "string") return wrongType("the seed", "a string or a number", seed);
  return new Twister(toBigInt(Buffer.concat([Buffer.from(seed), createHash("sha512").update(seed).digest()])));
}

export function choose<T>(items: readonly T[], twister: Twister): T {
  const chosen = items.length > 0 ? items[Number(twister.below(BigInt(items.length)))] : undefined;
  return chosen === undefined ? fail("cannot choose from an empty sequence") : chosen;
}

function randomInRange(start: bigint, end: bigint, step: bigint, twister: Twister): bigint {
  const count = -floorDivide(start - end, step);
  return count > 0n ? start + step * twister.below(count) : fail("there is no number in the range");
}

function random(input: Value, start: Value, step: Value, twister: Twister): Value {
  const whole = (value: Value, otherwise: bigint): bigint => {
    if (!truthy(value)) return otherwise;
    return typeof value === "string"
      ? wrongType("start or step", "an int", value)
      : needInteger(value, "start or step");
  };
  if (typeof input === "bigint" || typeof input === "boolean") {
    return randomInRange(whole(start, 0n), BigInt(input), whole(step, 1n), twister);
  }
  if (input instanceof Dict || !isIterable(defined(input))) wrongType("the input", "a list or an int", input);
  if (truthy(start) || truthy(step)) fail("start and step can only be used with an int");
  return peek(choose(cellsIn(input), twister));
}

function shuffle(input: Value, twister: Twister): Value {
  if (input instanceof Undefined || !isIterable(input)) return input;
  const cells = [...cellsIn(input)];
  for (let last = cells.length - 1; last > 0; last--) {
    const other = Number(twister.below(BigInt(last + 1)));
    [cells[last], cells[other]] = [cells[other] ?? null, cells[last] ?? null];
  }
  return listOf(cells);
}

export const RANDOM_FILTERS: BuiltinTable = {
  random: builtin("start?, step?, seed?", (_, input, start = null, step = null, seed = null) =>
    random(input, start, step, seeded(seed)),
  ),
  // A false seed counts as none here, though not in `random`.
  shuffle: builtin("seed?", (_, input, seed = null) => shuffle(input, seeded(truthy(seed) ? seed : null))),
};
