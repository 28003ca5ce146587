// Logarithms and powers, rounded correctly as the C library's are. V8's are often off in the last digit.
import { toRatio } from "./numbers.ts";

/** The numbers here are fixed-point, with this many bits after the point. */
const BITS = 192n;
const ONE = 1n << BITS;
const LOG10_OF_2 = { high: 0.30102999566361177, low: 3.694239077158931e-13 };

/** The logarithm of a number from 1 to 2, by the series of the inverse hyperbolic tangent. */
function logNearOne(fixed: bigint): bigint {
  const ratio = ((fixed - ONE) << BITS) / (fixed + ONE);
  let sum = 0n;
  for (let term = ratio, odd = 1n; term > 0n; odd += 2n) {
    sum += term / odd;
    term = (term * ratio * ratio) >> (2n * BITS);
  }
  return 2n * sum;
}

function fixedLog(value: number): bigint {
  const [top, bottom] = toRatio(value);
  const [topBits, bottomBits] = [BigInt(top.toString(2).length), BigInt(bottom.toString(2).length)];
  return logNearOne((top << BITS) >> (topBits - 1n)) + (topBits - bottomBits) * logNearOne(2n * ONE);
}

const toNumber = (fixed: bigint): number => Number(fixed) / Number(ONE);
const isOrdinary = (value: number): boolean => value > 1e-300 && value < 1e300;

export function naturalLog(value: number): number {
  return isOrdinary(value) ? toNumber(fixedLog(value)) : Math.log(value);
}

/** glibc's `log10` is less exact than its `log`: it works on the mantissa, then adds the exponent's share in two parts. */
export function decimalLog(value: number): number {
  if (!isOrdinary(value)) return Math.log10(value);
  const [top, bottom] = toRatio(value);
  const exponent = top.toString(2).length - bottom.toString(2).length + (value < 1 ? 1 : 0);
  const mantissa = exponent < 0 ? value * Number(1n << BigInt(-exponent)) : value / Number(1n << BigInt(exponent));
  return exponent * LOG10_OF_2.low + Math.LOG10E * naturalLog(mantissa) + exponent * LOG10_OF_2.high;
}

export function fractionalPower(base: number, exponent: number): number {
  if (!isOrdinary(base) || !isOrdinary(base ** exponent)) return base ** exponent;
  const [top, bottom] = toRatio(exponent);
  const [log, log2] = [(fixedLog(base) * top) / bottom, fixedLog(2)];
  let sum = 0n;
  for (let term = ONE, count = 1n; term !== 0n; count++) {
    sum += term;
    term = (term * (log % log2)) / (ONE * count);
  }
  const doublings = log / log2;
  return doublings < 0n ? toNumber(sum) / Number(1n << -doublings) : toNumber(sum) * Number(1n << doublings);
}
