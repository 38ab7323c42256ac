// One line of a facet: a box to tick, a value and its count.
import { element } from "../../core/dom.js";
import { swatch } from "../../labels/class-picker.js";
import { query, toggle } from "./address.js";
import { number } from "./wording.js";

export class FacetChoice {
  constructor(key, value) {
    Object.assign(this, { key, value });
    this.box = element("input", { type: "checkbox", onchange: () => toggle(key, value) });
    this.words = element("span", { className: "words" });
    this.root = element("label", { className: "check choice" }, this.box, this.words);
  }

  /** `share` is the length of its bar. Returns its element. */
  update({ title, count, color }, share = 0) {
    this.box.checked = query().getAll(this.key).includes(this.value);
    this.root.title = title;
    this.root.classList.toggle("muted", !count);
    this.root.style.setProperty("--share", `${100 * share}%`);
    this.words.replaceChildren(
      color ? swatch({ color }) : "",
      element("span", { className: "clip" }, title),
      " ",
      element("span", { className: "muted" }, number(count)),
    );
    return this.root;
  }
}

/** The line for the samples that lack a field. Its `show` takes the facet. */
export function missingChoice({ field }) {
  const choice = new FacetChoice("missing", field);
  choice.show = ({ missing }) => {
    choice.update({ title: "No value", count: missing ?? 0 });
    choice.root.hidden = !field || !(missing || choice.box.checked);
  };
  return choice;
}
