// How the pool browser words counts, names and labels.
import { element } from "../../core/dom.js";
import { swatch } from "../../labels/class-picker.js";
import { classNamed } from "./classes.js";

export const number = (value) => value.toLocaleString("en");
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
/** Never 100%, which no model knows. */
export const sure = (confidence) => `${Math.min(99, Math.round(100 * confidence))}%`;

function clock(seconds) {
  const rest = String(Number((seconds % 60).toFixed(3))).replace(/^\d(?!\d)/, "0$&");
  return `${Math.floor(seconds / 60)}:${rest}`;
}

/** What tells a sample from its neighbours comes first, since a caption is cut at its end. */
export function shortName(name) {
  const [, path, seconds, place] = /^(.*?)(?:#t=([\d.]+))?(?:#(\d+,\d+))?$/s.exec(name);
  return [seconds && clock(Number(seconds)), place, path.split("/").at(-1)]
    .filter(Boolean)
    .join(" · ");
}

export const className = (name) => [
  swatch(classNamed(name)),
  element("span", { className: "clip" }, name),
];

/** A person's label has a tick, and a prediction has its confidence. */
export function verdict({ label, unusable, disputed, prediction, confidence }) {
  const line = (kind, ...parts) => element("span", { className: `says ${kind}` }, ...parts);
  const unseen = (text) => element("span", { className: "hidden-text" }, text);
  if (disputed) return line("labeled", "Disputed");
  if (label) return line("labeled", unseen("Labeled "), ...className(label), "✓");
  if (unusable) return line("labeled", "Unusable");
  if (!prediction) return line("muted", "Unlabeled");
  return line("muted", unseen("Predicted "), ...className(prediction), sure(confidence));
}
