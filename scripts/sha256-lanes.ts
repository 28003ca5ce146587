// SHA-256's compression (FIPS 180-4) and PBKDF2's loop (RFC 8018) in WebAssembly, for four messages at once: each word
// is a vector, with a lane for each message. src/ansible/vault/guesses/lanes.ts fills the memory, and says why this exists.
import wabt from "wabt";
import { BLOCK, CONSTANTS, INNER, OUTER, SUM, WORD } from "../src/ansible/vault/guesses/lanes.ts";

const times = (count: number, line: (index: number) => string): string =>
  Array.from({ length: count }, (_, index) => line(index)).join("\n");

const int = (value: number): string => `(i32.const ${value})`;
const get = (name: string): string => `(local.get $${name})`;
const set = (name: string, value: string): string => `(local.set $${name} ${value})`;
const load = (from: string, offset: number): string => `(v128.load offset=${offset} ${from})`;
const store = (from: string, offset: number, value: string): string => `(v128.store offset=${offset} ${from} ${value})`;
const add = (...terms: string[]): string => terms.reduce((sum, term) => `(i32x4.add ${sum} ${term})`);
const xor = (...terms: string[]): string => terms.reduce((sum, term) => `(v128.xor ${sum} ${term})`);
const and = (left: string, right: string): string => `(v128.and ${left} ${right})`;
const right = (value: string, bits: number): string => `(i32x4.shr_u ${value} ${int(bits)})`;

/** The XOR of some rotations to the right. Vectors can only be shifted. */
const rotations = (value: string, ...counts: number[]): string =>
  xor(...counts.flatMap((bits) => [right(value, bits), `(i32x4.shl ${value} ${int(32 - bits)})`]));

/** Runs `body` with `$at` going up from 0 by `step`, until it is `end`. */
const loop = (step: number, end: string, body: string): string => `${set("at", int(0))}
  (loop ${body} (br_if 0 (i32.lt_u (local.tee $at (i32.add ${get("at")} ${int(step)})) ${end})))`;

const blockWord = (index: number): string => load(get("at"), BLOCK + index * WORD);

/** Works out the word that comes 16 places later. */
function extend(): string {
  const [early, late] = [get("early"), get("late")];
  const mixed = [xor(rotations(early, 7, 18), right(early, 3)), xor(rotations(late, 17, 19), right(late, 10))];
  return `${set("early", blockWord(1))} ${set("late", blockWord(14))}
    ${store(get("at"), BLOCK + 16 * WORD, add(blockWord(0), blockWord(9), ...mixed))}`;
}

/** The eight variables are not moved along. Each round takes them by other names, so eight rounds make a turn. */
function round(index: number): string {
  const name = (letter: string): string => `v${("abcdefgh".indexOf(letter) + 8 - index) % 8}`;
  const of = (letter: string): string => get(name(letter));
  const choice = xor(and(xor(of("f"), of("g")), of("e")), of("g"));
  const majority = xor(and(xor(of("a"), of("b")), xor(of("b"), of("c"))), of("b"));
  const constant = load(get("at"), CONSTANTS + index * WORD);
  return `${set(name("h"), add(of("h"), constant, blockWord(index), choice, rotations(of("e"), 6, 11, 25)))}
    ${set(name("d"), add(of("d"), of("h")))}
    ${set(name("h"), add(of("h"), majority, rotations(of("a"), 2, 13, 22)))}`;
}

const stateWord = (index: number): string => load(get("state"), index * WORD);
const sumWord = (index: number): string => xor(load(int(SUM), index * WORD), load(int(BLOCK), index * WORD));

const TEXT = `(module
  (memory (export "memory") 1)
  ;; The state stays as it is. The next one takes the place of the block's first eight words.
  (func $compress (export "compress") (param $state i32)
    (local $at i32) (local $early v128) (local $late v128) ${times(8, (index) => `(local $v${index} v128)`)}
    ${loop(WORD, int(48 * WORD), extend())}
    ${times(8, (index) => set(`v${index}`, stateWord(index)))}
    ${loop(8 * WORD, int(64 * WORD), times(8, round))}
    ${times(8, (index) => store(int(BLOCK), index * WORD, add(get(`v${index}`), stateWord(index))))})
  (func (export "iterate") (param $count i32) (local $at i32)
    ${loop(
      1,
      get("count"),
      `(call $compress ${int(INNER)}) (call $compress ${int(OUTER)})
      ${times(8, (index) => store(int(SUM), index * WORD, sumWord(index)))}`,
    )}))`;

export async function assembleLanes(): Promise<Uint8Array> {
  const module = (await wabt()).parseWat("sha256-lanes.wat", TEXT);
  module.validate();
  return module.toBinary({}).buffer;
}
