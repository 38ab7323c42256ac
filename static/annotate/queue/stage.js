// The image on screen: loading ahead, showing, its surroundings, and zoom.
import { reach } from "../../core/api.js";
import { byId, element } from "../../core/dom.js";
import { rowPanel } from "../viewer/cells.js";
import { display, learnDisplay, viewQuery, views } from "./views.js";

const picture = byId("picture");
const frame = byId("frame");
const context = byId("context");
const around = byId("around");
const ZOOMS = [1, 2.5, 6];
const KEPT_AHEAD = 16;
let zoom = 0;
let showing = null;
// The samples loaded last, which a change of view must load again.
let recent = [];

const addressOf = (sample, what) =>
  sample.image_url.replace(/image$/, what) + (viewQuery() && `?${viewQuery()}`);

/** Fetch and decode a sample's image. Afterwards it has `image`, or a `fault` to show instead. */
export async function loadImage(sample) {
  await learnDisplay();
  const query = viewQuery();
  const image = Object.assign(new Image(), {
    src: addressOf(sample, "image"),
    alt: "The sample to label",
    draggable: false,
  });
  const beside =
    display.context &&
    Object.assign(new Image(), {
      src: addressOf(sample, "context"),
      alt: `Its ${display.context}`,
    });
  // A whole image among tiles has no surroundings.
  beside?.addEventListener("error", () => {
    beside.hidden = true;
    if (sample === showing) paint();
  });
  try {
    const [, cells] = await Promise.all([image.decode(), display.rows ? rowPanel(sample.id) : ""]);
    if (query !== viewQuery()) return await loadImage(sample);
    Object.assign(sample, { image, beside, cells, query, fault: null });
    recent = [...recent.filter((other) => other !== sample), sample].slice(-KEPT_AHEAD);
  } catch {
    const response = await reach(image.src); // throws while the server is away
    if (response.status !== 409 && response.status !== 404)
      throw new Error("The image could not be loaded.");
    sample.fault = (await response.json()).detail;
  }
}

/** Show a loaded sample, or with none, clear the stage. */
export function showImage(sample) {
  setZoom(0);
  showing = sample;
  paint();
  if (sample?.image && sample.query !== viewQuery()) reload(sample);
}

function paint() {
  const { image, beside } = showing ?? {};
  frame.replaceChildren(image ?? "");
  // Enlarged tiles keep their pixels sharp; photographs stay smooth.
  image?.classList.toggle("coarse", image.naturalWidth <= 256);
  byId("cells").hidden = !display?.rows;
  byId("cells").replaceChildren(showing?.cells ?? "");
  context.hidden = !display?.context;
  context.lastElementChild.textContent =
    display?.context === "plot" ? "Its values" : "Its surroundings";
  around.replaceChildren(...(beside && !beside.hidden ? [beside, ...outline(image)] : []));
}

/** The tile's frame in its surroundings. At a scene's edge a tile is narrower than the rest. */
function outline(image) {
  if (!display.tile_size) return []; // A region comes with its outline.
  const share = 100 / (2 * display.reach + 1);
  const side = Math.min(display.tile_size, 1280);
  const made = element("div", { id: "outline" });
  made.style.left = made.style.top = `${display.reach * share}%`;
  made.style.width = `${(share * image.naturalWidth) / side}%`;
  made.style.height = `${(share * image.naturalHeight) / side}%`;
  return [made];
}

function reload(sample) {
  loadImage(sample).then(
    () => sample === showing && paint(),
    () => {},
  );
}

views.addEventListener("change", () => {
  // Those before the one on screen have been labeled.
  const ahead = recent.slice(recent.indexOf(showing) + 1);
  for (const sample of showing ? [showing, ...ahead] : ahead) reload(sample);
});

export function cycleZoom() {
  setZoom((zoom + 1) % ZOOMS.length);
  const image = frame.querySelector("img");
  if (zoom && image && Math.max(image.naturalWidth, image.naturalHeight) === 1280) {
    const full = new URL(image.src);
    full.searchParams.set("size", 8192);
    image.src = full; // the browser keeps the smaller one up until this has loaded
  }
}

function setZoom(level) {
  zoom = level;
  frame.style.scale = ZOOMS[level];
  if (!level) frame.style.transformOrigin = "";
}

function follow(event) {
  const box = picture.getBoundingClientRect();
  if (zoom)
    frame.style.transformOrigin = `${event.clientX - box.left}px ${event.clientY - box.top}px`;
}

picture.addEventListener("pointermove", follow);
frame.addEventListener("click", (event) => {
  cycleZoom();
  follow(event);
});
