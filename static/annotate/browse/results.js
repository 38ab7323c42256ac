// The samples that pass the filter, as tiles to scroll, move through and select.
//
// Their ids are fetched once, in order. So no tile moves when it is labeled or the model retrains.
import { page } from "../../core/api.js";
import { requestBytes } from "../../core/bytes.js";
import { byId } from "../../core/dom.js";
import { latest } from "../../core/latest.js";
import { filterQuery, go, orderQuery } from "./address.js";
import { OF_ROWS, records, want } from "./records.js";
import { selection } from "./selection.js";
import { makeTile, paintTile } from "./tile.js";
import { VirtualList } from "./virtual-list.js";

const SIZE = `terralabel:${page.store}:thumbnails`;
// A smaller tile has no room for its name.
const NAMED = 100;
const LINE = 20;

const [box, slider] = [byId("samples"), byId("size")];
slider.value = localStorage.getItem(SIZE) ?? slider.value;

/** `ids` is null until they are known, and `fault` says why. Fires "change". */
export const results = Object.assign(new EventTarget(), { ids: null, fault: null });
// The place that the keys act on, once there is one, and where a range starts.
let [cursor, anchor] = [null, null];
let loading;

/** While it is, the tiles on show are about to go, and take no clicks or keys. */
export const isLoading = () => box.ariaBusy === "true";

export async function loadIds(search) {
  const { buffer } = await requestBytes(`${page.api}/samples/matches?${search}`);
  return new Int32Array(buffer);
}

const list = new VirtualList(
  box,
  (place) => makeTile("div", { id: `place-${place}`, role: "option", ariaPosInSet: place + 1 }),
  (places) => {
    if (!box.clientWidth) return;
    want(
      places.map((place) => results.ids[place]),
      OF_ROWS ? 64 : 1.25 * slider.valueAsNumber,
    );
    paint();
  },
);

function paint() {
  if (!box.clientWidth) return;
  for (const [place, tile] of list.elements) {
    paintTile(tile, results.ids[place]);
    Object.assign(tile, { ariaSelected: tile.matches(".selected"), ariaSetSize: list.count });
    tile.classList.toggle("cursor", place === cursor);
  }
  if (list.elements.has(cursor)) box.setAttribute("aria-activedescendant", `place-${cursor}`);
  else box.removeAttribute("aria-activedescendant");
}
records.addEventListener("change", paint);
selection.addEventListener("change", paint);

function shape() {
  const size = slider.valueAsNumber;
  box.classList.toggle("unnamed", !OF_ROWS && size < NAMED);
  if (OF_ROWS) return [Infinity, () => LINE * (2 + Math.round(size / 128)) + 6];
  return [size, (width) => width + LINE * (size < NAMED ? 1 : 2) + 4];
}

slider.addEventListener("input", () => {
  localStorage.setItem(SIZE, slider.value);
  list.arrange();
});

export function resize(steps) {
  slider.stepUp(steps);
  slider.dispatchEvent(new Event("input"));
}

function show(ids, fault, stay) {
  Object.assign(results, { ids, fault });
  cursor = anchor = null;
  box.ariaBusy = false;
  // The list can measure itself only once the page has shown it.
  list.count = 0;
  results.dispatchEvent(new Event("change"));
  list.arrange({ count: ids?.length ?? 0, first: stay, shape });
}

const load = latest(
  () => loadIds([filterQuery(), orderQuery()].filter(Boolean).join("&")),
  (ids, first) => show(ids, null, first),
  (refusal) => show(null, refusal.message, 0),
);

/** Fetch the ids again, and show them from the top, or with `stay` from the same place. */
export function loadResults({ stay = false } = {}) {
  box.ariaBusy = true;
  setCursor(null);
  loading = load(stay ? list.first : 0);
}

/** All that pass the filter, once it is known which those are. */
export async function selectAll() {
  while (isLoading()) await loading;
  if (results.ids) selection.add(results.ids);
}

export const idAtCursor = () => results.ids?.[cursor] ?? null;

export function setCursor(place) {
  cursor = place;
  if (place === null) return paint();
  list.reveal(place);
  box.focus();
}

const selectRange = (from, to) =>
  selection.add(results.ids.subarray(Math.min(from, to), Math.max(from, to) + 1));

/** `way` is [right, down], in tiles. */
export function moveCursor([right, down], selecting) {
  if (!list.count || isLoading()) return;
  const from = cursor ?? Math.min(list.first, list.count - 1);
  const step = cursor === null && Number.isFinite(down) ? 0 : right + down * list.columns;
  const to = Math.max(0, Math.min(list.count - 1, from + step));
  if (selecting) selectRange(from, to);
  setCursor((anchor = to));
}

box.addEventListener("click", (event) => {
  const tile = event.target.closest(".sample");
  if (!tile || isLoading()) return;
  const place = tile.ariaPosInSet - 1;
  const selects = event.ctrlKey || event.metaKey || event.shiftKey || selection.ids.size;
  if (event.shiftKey && anchor !== null) selectRange(anchor, place);
  else if (selects || event.target.matches(".tick")) selection.toggle(results.ids[place]);
  else go({ sample: results.ids[place] });
  anchor = place;
  setCursor(null);
});

// Here they scroll. In the large view they change the bands.
box.addEventListener("keydown", (event) => event.key.startsWith("Page") && event.stopPropagation());
