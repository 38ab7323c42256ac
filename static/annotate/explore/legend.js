// The plot's legend, whose entries filter the pool, and the card for the point under the pointer.
import { byId, element } from "../../core/dom.js";
import { swatch } from "../../labels/class-picker.js";
import { go, query } from "../browse/address.js";
import { picker } from "../browse/classes.js";
import { verdict } from "../browse/wording.js";
import { imageUrl } from "../grid/thumbnails.js";

const [legend, card] = [byId("legend"), byId("pointed")];

function entryChip({ name, color, filter }) {
  const parts = [swatch({ color }), element("span", { className: "clip" }, name)];
  if (!filter) return element("span", { className: "chip" }, ...parts);
  const keys = Object.keys(filter);
  const isOn = keys.every((key) => query().getAll(key).includes(filter[key]));
  const onclick = () => go(isOn ? Object.fromEntries(keys.map((key) => [key, null])) : filter);
  return element(
    "button",
    { type: "button", className: "chip", ariaPressed: isOn, onclick },
    ...parts,
  );
}

export function showLegend(entries) {
  const focused = [...legend.children].indexOf(document.activeElement);
  legend.replaceChildren(...entries.map(entryChip));
  legend.children[focused]?.focus();
}

let loading;

/** With a null `row`, hide it. It takes the corner that is away from the point. */
export function showCard(scatter, row) {
  clearTimeout(loading);
  if (row === null) return (card.hidden = true);
  const { sample, label, prediction, confidence } = scatter.points;
  const nameOf = (id) => picker.byId(id)?.name;
  const says = verdict({
    label: nameOf(label[row]),
    unusable: label[row] < 0,
    prediction: nameOf(prediction[row]),
    confidence: confidence[row] / 255,
  });
  // A pointer that sweeps over the plot should not fetch every image on its way.
  loading = setTimeout(() => {
    const src = imageUrl(sample[row], 256);
    card.replaceChildren(
      element("img", { className: "thumbnail", src, alt: "The sample at the ring" }),
      says,
    );
    card.classList.toggle("right", scatter.placeOf(row)[0] < scatter.view.width / 2);
    card.hidden = false;
  }, 40);
}
