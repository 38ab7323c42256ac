// The pool's points, as columns, and the questions asked of them. Positions run from 0 to EDGE.
import { page } from "../../core/api.js";
import { requestBytes } from "../../core/bytes.js";

export const EDGE = 65535;
// More would only cover each other. A lasso still takes every sample inside it.
const MOST_POINTS = 100000;
const COLUMNS = {
  sample: Int32Array,
  label: Int32Array,
  prediction: Int32Array,
  x: Uint16Array,
  y: Uint16Array,
  confidence: Uint8Array,
};
const POINT_BYTES = Object.values(COLUMNS).reduce((sum, kind) => sum + kind.BYTES_PER_ELEMENT, 0);

/** Those that pass `filter`. `rows` lists them all. */
export async function loadPoints(filter) {
  const { buffer, headers } = await requestBytes(
    `${page.api}/layout/points?limit=${MOST_POINTS}&${filter}`,
  );
  const count = buffer.byteLength / POINT_BYTES;
  const rows = new Int32Array(count).map((_, row) => row);
  const points = {
    layout: headers.get("Layout"),
    total: Number(headers.get("Total")),
    count,
    rows,
  };
  let offset = 0;
  for (const [name, kind] of Object.entries(COLUMNS)) {
    points[name] = new kind(buffer, offset, points.count);
    offset += points[name].byteLength;
  }
  return points;
}

/** Of `rows`, the one nearest to a position; null if none is within `reach`. */
export function nearest({ x, y }, rows, [atX, atY], reach = Infinity) {
  let [best, least] = [null, reach ** 2];
  for (const row of rows) {
    const squared = (x[row] - atX) ** 2 + (y[row] - atY) ** 2;
    if (squared < least) [best, least] = [row, squared];
  }
  return best;
}
