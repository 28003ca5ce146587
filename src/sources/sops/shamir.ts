// Shamir's secret sharing over GF(2^8), which sops uses to split a file's key among its key groups.

function multiply(a: number, b: number): number {
  let product = 0;
  for (let bit = 7; bit >= 0; bit--) {
    product = (product << 1) ^ (product & 0x80 ? 0x11b : 0) ^ ((b >> bit) & 1 ? a : 0);
  }
  return product;
}

/** The field has 255 elements besides zero, so this is the power 254. */
function inverse(value: number): number {
  let result = 1;
  for (let count = 0; count < 254; count++) result = multiply(result, value);
  return result;
}

/** A share is the value of a polynomial for each byte of the secret, then the point that they were taken at. */
export function combineShares(shares: readonly Uint8Array[]): Uint8Array {
  const points = shares.map((share) => ({ x: share.at(-1) ?? 0, ys: share.subarray(0, -1) }));
  const secret = new Uint8Array(points[0]?.ys.length ?? 0);
  for (const { x, ys } of points) {
    const others = points.filter((other) => other.x !== x);
    const weight = others.reduce((product, other) => multiply(product, multiply(other.x, inverse(other.x ^ x))), 1);
    secret.set(secret.map((byte, index) => byte ^ multiply(weight, ys[index] ?? 0)));
  }
  return secret;
}
