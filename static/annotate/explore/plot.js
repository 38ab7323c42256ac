// The plot beside the pool. It shows the filter, and its lasso and legend change it.
import { page } from "../../core/api.js";
import { byId } from "../../core/dom.js";
import { ARROWS, isForAControl } from "../../core/keys.js";
import { latest } from "../../core/latest.js";
import { filterQuery, go, query, sortByLikeness } from "../browse/address.js";
import { picker } from "../browse/classes.js";
import { number } from "../browse/wording.js";
import { bindGestures } from "./gestures.js";
import { watchLayout } from "./layout.js";
import { showCard, showLegend } from "./legend.js";
import { loadPoints } from "./points.js";
import { Scatter } from "./scatter.js";

const MOST_CORNERS = 60;
const KEPT = `terralabel:${page.store}:plot`;
const [panel, mode, lasso] = ["plot", "colouring", "lasso"].map(byId);
const isWide = byId("browser").matches(".wide-plot");
const scatter = new Scatter(panel.querySelector("canvas"));
const { view } = scatter;
// The id of the layout on show, and whether the pool's points must be fetched again.
let [layout, isStale] = [null, true];

// Coming back from a grid shows the same place, with the new labels.
const kept = JSON.parse(sessionStorage.getItem(KEPT));
mode.value = kept?.mode ?? mode.value;
addEventListener("pagehide", () => {
  const { x, y, zoom } = view;
  if (layout)
    sessionStorage.setItem(
      KEPT,
      JSON.stringify({ layout, mode: mode.value, place: { x, y, zoom } }),
    );
});

function show(points = scatter.points, pool = scatter.pool) {
  if (!points) return;
  layout = pool.layout;
  if (layout !== scatter.pool?.layout) {
    view.fit();
    if (kept?.layout === pool.layout) Object.assign(view, kept.place);
  }
  if (points !== scatter.points) showCard(scatter, null);
  scatter.withPictures = byId("pictures").checked;
  showLegend(scatter.show(points, pool, mode.value, picker.classes));
  showOutline();
  panel.dataset.points = points.count;
  byId("part").textContent =
    points.count < points.total
      ? `A random ${number(points.count)} are drawn. A lasso takes all.`
      : "Look-alikes lie together. Shift-drag to lasso some.";
}

function showOutline() {
  const corners =
    (query().get("layout") ?? layout) === layout &&
    query()
      .get("area")
      ?.match(/-?\d+,-?\d+/g);
  scatter.outline = corners ? corners.map((corner) => corner.split(",").map(Number)) : null;
  scatter.redraw();
}

async function loadBoth(filter) {
  const [pool, points] = await Promise.all([
    isStale ? loadPoints("") : scatter.pool,
    filter &&
      loadPoints(filter).catch((refusal) => {
        // The list of samples says what is wrong with a filter. Here, nothing passes it.
        if (refusal.status !== 422) throw refusal;
        return null;
      }),
  ]);
  if (points === null) return [{ ...pool, count: 0, total: 0, rows: [] }, pool];
  if (!points) return [pool, pool];
  return [points, points.layout === pool.layout ? pool : await loadPoints("")];
}

const load = latest(
  loadBoth,
  ([points, pool]) => {
    isStale = false;
    show(points, pool);
  },
  (refusal) => (byId("part").textContent = `${refusal.message} The plot may be out of date.`),
);

/** Follow a change of the filter, or with `afresh` of the labels, predictions or samples. */
export function filterPlot({ afresh = false } = {}) {
  isStale ||= afresh;
  if (layout && !panel.hidden) load(filterQuery());
}

/** Show the newest layout, and have one made if the pool has outgrown it. */
export function startPlot() {
  watchLayout((id) => {
    if (id === layout) return;
    layout = id;
    filterPlot({ afresh: true });
  });
}

function ring(row, withCard = true) {
  if (row === scatter.ringed) return;
  scatter.ringed = row;
  showCard(scatter, withCard ? row : null);
  scatter.redraw();
}

/** Ring a sample's point, if it is drawn. */
export function pointOut(id) {
  const row = scatter.points?.sample.indexOf(id) ?? -1;
  ring(row < 0 ? null : row, false);
}

function filterTo(outline) {
  const step = Math.ceil(outline?.length / MOST_CORNERS);
  const corners = outline?.filter((_, at) => at % step === 0) ?? [];
  if (corners.length < 3) return showOutline();
  lasso.ariaPressed = false;
  go({ area: corners.flat().map(Math.round).join(), layout: scatter.pool.layout });
  // The next keys are for the samples, and some letters and digits mean something else here.
  byId("samples").focus();
}

function steer(change) {
  change();
  ring(scatter.rowAt(view.middle, Infinity));
  scatter.moved();
}

const withSample = (row, act) => row !== null && act(scatter.points.sample[row]);
const open = (row) => withSample(row, (sample) => go({ sample }));
const CORNERS = [[0, 0], [1, 0], [1, 1], [0, 1]]; // prettier-ignore

const BUTTONS = {
  closer: () => steer(() => view.zoomBy(1.5)),
  farther: () => steer(() => view.zoomBy(1 / 1.5)),
  whole: () => steer(() => view.fit()),
  lasso: () => (lasso.ariaPressed = lasso.ariaPressed !== "true"),
  "in-view": () =>
    filterTo(CORNERS.map(([x, y]) => view.toPlane([x * view.width, y * view.height]))),
};
const KEYS = {
  "+": BUTTONS.closer,
  "=": BUTTONS.closer,
  "-": BUTTONS.farther,
  0: BUTTONS.whole,
  Enter: BUTTONS["in-view"],
  " ": () => open(scatter.ringed),
  Escape: () => (ring(null), go({ area: null, layout: null })),
  m: () => withSample(scatter.ringed, sortByLikeness),
  t: () => byId("pictures").click(),
  c: () => {
    mode.selectedIndex = (mode.selectedIndex + 1) % mode.length;
    show();
  },
  ...Object.fromEntries(
    Object.entries(ARROWS).map(([key, [right, down]]) => [
      key,
      () => steer(() => view.pan(40 * right, 40 * down)),
    ]),
  ),
};

for (const [id, act] of Object.entries(BUTTONS))
  byId(id).addEventListener("click", () => scatter.points && act());
for (const id of ["colouring", "pictures"]) byId(id).addEventListener("change", () => show());
panel.addEventListener("keydown", (event) => {
  const act = KEYS[event.key.length === 1 ? event.key.toLowerCase() : event.key];
  if (!act || event.ctrlKey || event.metaKey || event.altKey || isForAControl(event)) return;
  event.preventDefault();
  event.stopPropagation();
  if (scatter.points) act();
});
bindGestures(scatter, {
  isLassoOn: () => lasso.ariaPressed === "true",
  onPoint: ring,
  onClick: open,
  onLasso: filterTo,
});

// Whether it stands beside the pool is remembered. A narrow window starts without it.
const SHOWN = `${KEPT}:shown`;
function setShown(shown) {
  panel.hidden = !shown;
  byId("show-plot").ariaPressed = shown;
}
setShown(isWide || JSON.parse(localStorage.getItem(SHOWN) ?? innerWidth >= 1200));
byId("show-plot").addEventListener("click", () => {
  setShown(panel.hidden);
  if (!isWide) localStorage.setItem(SHOWN, !panel.hidden);
  filterPlot();
  startPlot();
});
if (isWide) scatter.canvas.focus();
