// Sort the points into the entries of a legend, and give each point its colour.

const NEUTRAL = "#9aa0a6";
// From warm to cold, with the least sure standing out on a light and on a dark ground.
const BANDS = [
  { below: 0.5, name: "Under 50% sure", color: "#e0281e" },
  { below: 0.7, name: "50 to 70%", color: "#f58a1f" },
  { below: 0.9, name: "70 to 90%", color: "#d9c22e" },
  { below: 0.97, name: "90 to 97%", color: "#62b9b0" },
  { below: Infinity, name: "97% or more", color: "#4a7fd0" },
].map((band, at, all) => {
  const range = `${all[at - 1]?.below ?? ""}..${all[at + 1] ? band.below : ""}`;
  return { ...band, filter: { confidence: range, status: "unlabeled" } };
});

/** As ImageData holds it on a little-endian machine. */
function pixel(color, alpha) {
  const [red, green, blue] = [1, 3, 5].map((at) => parseInt(color.slice(at, at + 2), 16));
  return (alpha << 24) | (blue << 16) | (green << 8) | red;
}

export const DIMMED = pixel(NEUTRAL, 60);

/** An entry's `filter`, if it has one, is the part of the address that shows its samples alone. */
function legendOf(mode, classes) {
  const rest =
    mode === "label"
      ? { name: "Unlabeled", color: NEUTRAL, plain: true, filter: { status: "unlabeled" } }
      : { name: "No prediction", color: NEUTRAL, plain: true };
  if (mode === "confidence") {
    const labeled = { name: "Labeled", color: NEUTRAL, plain: true, filter: { status: "labeled" } };
    const entryOf = ({ label, prediction, confidence }, row) =>
      label[row]
        ? labeled
        : prediction[row]
          ? BANDS.find((band) => confidence[row] / 255 < band.below)
          : rest;
    return { entries: [...BANDS, labeled, rest], entryOf };
  }
  const byId = new Map(
    classes.map(({ id, name, color }) => [id, { name, color, filter: { [mode]: name } }]),
  );
  byId.set(-1, { name: "Unusable", color: "#6b5b73", filter: { status: "unusable" } });
  return {
    entries: [...byId.values(), rest],
    entryOf: (points, row) => byId.get(points[mode][row]) ?? rest,
  };
}

/**
 * The colours of `points`, and the entries that any point of the `pool` falls under.
 * `front` rows are drawn over the grey `back` ones.
 */
export function colour(points, pool, mode, classes) {
  const { entries, entryOf } = legendOf(mode, classes);
  const used = new Set();
  for (const row of pool.rows) used.add(entryOf(pool, row));
  // Under a filter, faint is for the points that do not pass it.
  const fades = points === pool && [...used].some((entry) => !entry.plain);
  const pixelOf = new Map(
    entries.map((entry) => [entry, entry.plain && fades ? DIMMED : pixel(entry.color, 255)]),
  );
  const [pixels, front, back] = [new Int32Array(points.count), [], []];
  for (const row of points.rows) {
    const entry = entryOf(points, row);
    pixels[row] = pixelOf.get(entry);
    (entry.plain ? back : front).push(row);
  }
  return {
    entries: entries.filter((entry) => used.has(entry)),
    colorOf: (row) => entryOf(points, row).color,
    pixels,
    front: Int32Array.from(front),
    back: Int32Array.from(back),
  };
}
