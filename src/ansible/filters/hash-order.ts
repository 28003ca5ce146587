// The order in which CPython's sets give back numbers. It is the same on every run, so it shows in rendered files.

const MODULUS = 2n ** 61n - 1n;
const LINEAR_PROBES = 9;
const DELETED = Symbol("deleted");

type Whole = bigint | boolean;

function hashOf(item: Whole): bigint {
  const hash = BigInt(item) % MODULUS;
  return BigInt.asUintN(64, hash === -1n ? -2n : hash);
}

/** A set of ints, laid out in memory as CPython lays it out. */
export class IntegerSet {
  private slots: (Whole | typeof DELETED | undefined)[] = new Array(8);
  /** Slots that are or were in use. */
  private filled = 0;
  private size = 0;

  constructor(items: readonly Whole[] = []) {
    for (const item of items) this.add(item);
  }

  items(): Whole[] {
    return this.slots.filter((slot) => slot !== undefined && slot !== DELETED);
  }

  /** The slot that holds the item, or else the one to put it in. */
  private slotFor(item: Whole): number {
    const mask = this.slots.length - 1;
    let perturb = hashOf(item);
    let reusable: number | undefined;
    for (let start = Number(perturb & BigInt(mask)); ; ) {
      const last = start + LINEAR_PROBES <= mask ? start + LINEAR_PROBES : start;
      for (let index = start; index <= last; index++) {
        const slot = this.slots[index];
        if (slot === undefined) return reusable ?? index;
        if (slot === DELETED) reusable = index;
        else if (BigInt(slot) === BigInt(item)) return index;
      }
      perturb >>= 5n;
      start = Number((BigInt(start * 5 + 1) + perturb) & BigInt(mask));
    }
  }

  private has(item: Whole): boolean {
    const slot = this.slots[this.slotFor(item)];
    return slot !== undefined && slot !== DELETED;
  }

  private add(item: Whole): void {
    if (this.has(item)) return;
    const index = this.slotFor(item);
    if (this.slots[index] === undefined) this.filled++;
    this.slots[index] = item;
    this.size++;
    if (this.isCrowded(0)) this.resize(this.size * (this.size > 50_000 ? 2 : 4));
  }

  private discard(item: Whole): boolean {
    if (!this.has(item)) return false;
    this.slots[this.slotFor(item)] = DELETED;
    this.size--;
    return true;
  }

  private isCrowded(more: number): boolean {
    return (this.filled + more) * 5 >= (this.slots.length - 1) * 3;
  }

  private resize(least: number): void {
    const items = this.items();
    let length = 8;
    while (length <= least) length *= 2;
    this.slots = new Array(length);
    for (const item of items) this.slots[this.slotFor(item)] = item;
    this.filled = this.size;
  }

  private absorb(other: IntegerSet): this {
    if (this.isCrowded(other.size)) this.resize((this.size + other.size) * 2);
    if (this.filled === 0 && this.slots.length === other.slots.length) {
      this.slots = [...other.slots];
      this.filled = other.size;
      this.size = other.size;
    } else for (const item of other.items()) this.add(item);
    return this;
  }

  union(other: IntegerSet): IntegerSet {
    return new IntegerSet().absorb(this).absorb(other);
  }

  intersect(other: IntegerSet): IntegerSet {
    const [smaller, larger] = other.size > this.size ? [this, other] : [other, this];
    return new IntegerSet(smaller.items().filter((item) => larger.has(item)));
  }

  difference(other: IntegerSet): IntegerSet {
    if (this.size >> 2 <= other.size) return new IntegerSet(this.items().filter((item) => !other.has(item)));
    const rest = new IntegerSet().absorb(this);
    for (const item of other.items()) rest.discard(item);
    return rest;
  }

  symmetric_difference(other: IntegerSet): IntegerSet {
    const result = new IntegerSet().absorb(other);
    for (const item of this.items()) if (!result.discard(item)) result.add(item);
    return result;
  }
}
