// One sample, large, with all that is known of it. The address says which.
import { page, request } from "../../core/api.js";
import { byId, element } from "../../core/dom.js";
import { latest } from "../../core/latest.js";
import { Glance, REACTION_MS } from "../../labels/glance.js";
import { loadImage, showImage } from "../queue/stage.js";
import { go, query } from "./address.js";
import { classNamed, picker } from "./classes.js";
import { showDetails } from "./details.js";
import { number } from "./wording.js";

const view = byId("large");
export const glance = new Glance(byId("stage"), { ms: REACTION_MS });
// The sample in the document, and the ids that the arrows move through.
let [shown, order] = [null, []];

export const openId = () => Number(query().get("sample")) || null;

async function load(id) {
  const facts = await request("GET", `${page.api}/samples/${id}`);
  if (shown?.id === id) return Object.assign(shown, facts);
  await loadImage(facts);
  return facts;
}

function show(sample) {
  if (sample !== shown) {
    showImage((shown = sample));
    glance.show(sample, sample?.id);
    // The browser keeps it, so that the next step waits for no picture.
    const next = sample && order[order.indexOf(sample.id) + 1];
    if (next) element("img", { src: `${page.api}/samples/${next}/image` });
  }
  byId("empty").textContent = sample?.fault ?? "";
  picker.suggest(classNamed(sample?.label)?.id);
  showDetails(sample);
}

const loadSample = latest(
  async (id) => id && load(id),
  show,
  (refusal) => {
    // A refresh that fails leaves the sample up: its label can wait in the outbox.
    if (!refusal.status && shown?.id === openId()) return;
    show(null);
    byId("empty").textContent = refusal.message;
  },
);

// The second half of a double click on a tile lands here, and would select the whole view.
view.addEventListener("mousedown", (event) => {
  if (event.detail > 1 && !event.target.closest("dd, h2, input")) event.preventDefault();
});

export const reloadLargeView = () => openId() && loadSample(openId());

export function setOrder(ids) {
  order = ids;
  const place = order.indexOf(openId());
  byId("place").textContent = place < 0 ? "" : `${number(place + 1)} of ${number(order.length)}`;
  byId("previous").ariaDisabled = place <= 0;
  byId("next").ariaDisabled = place < 0 || place === order.length - 1;
}

export function step(by) {
  const place = order.indexOf(openId());
  if (place >= 0 && order[place + by]) go({ sample: order[place + by] }, { replace: true });
}

/** Open, change or close it, as the address says. */
export function showLargeView() {
  const [id, wasOpen] = [openId(), !view.hidden];
  view.hidden = !id;
  byId("browser").inert = Boolean(id);
  if (wasOpen !== Boolean(id))
    byId(id ? "large-classes" : "chosen-classes").append(byId("classes"));
  if (id && !wasOpen) view.focus();
  // No key may label the picture that is about to go.
  glance.show(id === shown?.id ? shown : null, id);
  setOrder(order);
  loadSample(id);
}
