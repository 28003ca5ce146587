const SIZE = 624;
const SHIFT = 397;

/** The Mersenne Twister, seeded and drawn from as Python's `random.Random` is. */
export class Twister {
  private readonly state = new Uint32Array(SIZE);
  private index = SIZE;

  constructor(seed: bigint) {
    const key: number[] = [];
    for (let rest = seed < 0n ? -seed : seed; key.length === 0 || rest > 0n; rest >>= 32n) {
      key.push(Number(rest & 0xffffffffn));
    }
    this.seedWith(key);
  }

  private at(index: number): number {
    return this.state[index % SIZE] ?? 0;
  }

  private seedWith(key: readonly number[]): void {
    const { state } = this;
    const mixed = (index: number, factor: number): number =>
      Math.imul(this.at(index - 1) ^ (this.at(index - 1) >>> 30), factor);
    state[0] = 19650218;
    for (let index = 1; index < SIZE; index++) state[index] = mixed(index, 1812433253) + index;

    let index = 1;
    const stir = (factor: number, addend: number): void => {
      state[index] = (this.at(index) ^ mixed(index, factor)) + addend;
      if (++index < SIZE) return;
      state[0] = this.at(SIZE - 1);
      index = 1;
    };
    for (let round = 0; round < Math.max(SIZE, key.length); round++) {
      stir(1664525, (key[round % key.length] ?? 0) + (round % key.length));
    }
    for (let round = 1; round < SIZE; round++) stir(1566083941, -index);
    state[0] = 0x80000000;
  }

  private nextWord(): number {
    const index = this.index++ % SIZE;
    const joined = (this.at(index) & 0x80000000) | (this.at(index + 1) & 0x7fffffff);
    let word = this.at(index + SHIFT) ^ (joined >>> 1) ^ (joined & 1 ? 0x9908b0df : 0);
    this.state[index] = word;
    word ^= word >>> 11;
    word ^= (word << 7) & 0x9d2c5680;
    word ^= (word << 15) & 0xefc60000;
    return (word ^ (word >>> 18)) >>> 0;
  }

  private bits(count: number): bigint {
    let result = 0n;
    for (let done = 0; done < count; done += 32) {
      result |= BigInt(this.nextWord() >>> Math.max(0, 32 - (count - done))) << BigInt(done);
    }
    return result;
  }

  /** A number from 0 up to, but not including, a positive `limit`. */
  below(limit: bigint): bigint {
    const count = limit.toString(2).length;
    for (;;) {
      const drawn = this.bits(count);
      if (drawn < limit) return drawn;
    }
  }
}
