import { fail } from "../errors.ts";
import { checkTextSize } from "../limits.ts";
import { bitLength, isNegative, toIndex, toRatio } from "../values/numbers.ts";
import { floatRepr } from "../values/print.ts";
import { Tuple, truthy, type Value } from "../values/value.ts";
import { type MethodTable, method } from "./method.ts";

function toBytes(given: bigint | boolean, length: Value = 1n, order: Value = "big", signed: Value = false): Uint8Array {
  const [value, size] = [BigInt(given), toIndex(length)];
  checkTextSize(size);
  if (order !== "big" && order !== "little") fail("byteorder must be either 'little' or 'big'");
  if (size < 0 || (truthy(signed) ? BigInt.asIntN : BigInt.asUintN)(size * 8, value) !== value)
    fail("int too big to convert");
  const hex = BigInt.asUintN(size * 8, value).toString(16);
  const bytes = Buffer.from(hex.padStart(size * 2, "0"), "hex");
  return order === "big" ? bytes : bytes.reverse();
}

function floatHex(value: number): string {
  if (!Number.isFinite(value)) return floatRepr(value);
  const sign = isNegative(value) ? "-" : "";
  if (value === 0) return `${sign}0x0.0p+0`;
  const bytes = Buffer.alloc(8);
  bytes.writeDoubleBE(Math.abs(value));
  const stored = bytes.readUInt16BE() >> 4;
  const exponent = Math.max(stored, 1) - 1023;
  return `${sign}0x${stored === 0 ? 0 : 1}.${bytes.toString("hex").slice(3)}p${exponent < 0 ? "" : "+"}${exponent}`;
}

export const INT_METHODS: MethodTable<bigint | boolean> = {
  bit_length: method("", (value) => BigInt(bitLength(BigInt(value)))),
  bit_count: method("", (value) => BigInt(BigInt(value).toString(2).replace(/[-0]/g, "").length)),
  to_bytes: method("length?, byteorder?, signed?", toBytes),
  as_integer_ratio: method("", (value) => new Tuple([BigInt(value), 1n])),
  is_integer: method("", () => true),
  conjugate: method("", (value) => BigInt(value)),
};

export const FLOAT_METHODS: MethodTable<number> = {
  is_integer: method("", (value) => Number.isInteger(value)),
  hex: method("", floatHex),
  as_integer_ratio: method("", (value) =>
    Number.isFinite(value) ? new Tuple(toRatio(value)) : fail("cannot convert infinity or NaN to a ratio"),
  ),
  conjugate: method("", (value) => value),
};
