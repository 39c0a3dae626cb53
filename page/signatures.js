// Rule T1's equation, on the curve arithmetic of @noble/ed25519. Browsers' own Ed25519 cannot be called from the middle
// of a check, and the libraries' `verify` multiplies by the cofactor, so it accepts signatures that T1 refuses.
"use strict";

const WINDOW = 5n;
const KEPT_KEYS = 200;

// A log has few keys and many signatures, so each point gets a table: row i holds the multiples of 32^i times it.
function multiplier(Point, point) {
  const rows = [];
  for (let bit = 0n; bit < 255n; bit += WINDOW) {
    const row = [Point.ZERO];
    while (row.length <= 1n << WINDOW) row.push(row.at(-1).add(point));
    point = row.pop();
    rows.push(row);
  }
  const digit = (scalar, i) => Number(BigInt.asUintN(Number(WINDOW), scalar >> (WINDOW * BigInt(i))));
  return (scalar) => rows.reduce((sum, row, i) => sum.add(row[digit(scalar, i)]), Point.ZERO);
}

// Returns a function of a key A, and of S and k, all in hex. That gives the encoding of [S]B - [k]A as a number in hex,
// or "" if A is no point of the curve.
function commitments(Point) {
  const base = multiplier(Point, Point.BASE);
  const keys = new Map();
  return (key, s, k) => {
    if (!keys.has(key)) {
      let point;
      try {
        point = Point.fromHex(key);
      } catch {
        return "";
      }
      if (keys.size >= KEPT_KEYS) keys.delete(keys.keys().next().value);
      keys.set(key, multiplier(Point, point.negate()));
    }
    const { x, y } = base(BigInt(s)).add(keys.get(key)(BigInt(k))).toAffine();
    return `0x${(y | ((x & 1n) << 255n)).toString(16)}`;
  };
}
