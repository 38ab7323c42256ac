// A filter on a number or a date: a histogram to click or drag across, and its two ends to type.
import { element } from "../../core/dom.js";
import { go, query } from "./address.js";
import { missingChoice } from "./facet-choice.js";
import { counted } from "./wording.js";

// Between a value as the filter has it and as a field shows it.
const tidy = (value) => String(Number(value.toPrecision(12)));
const UNITS = {
  share: { shown: (value) => tidy(100 * value), sent: (text) => tidy(text / 100), sign: "%" },
  number: { shown: String, sent: String, sign: "" },
  date: { shown: (value) => value.slice(0, 10), sent: String, sign: "" },
};

/** A range of the filter, `LOW..HIGH`, in words. */
export function rangeInWords(range, unit = "number") {
  const { shown, sign } = UNITS[unit];
  const [low, high] = range.split("..").map((end) => end && shown(end) + sign);
  return low && high
    ? low === high
      ? low
      : `${low} to ${high}`
    : low
      ? `${low} or more`
      : `up to ${high}`;
}

export class RangeFacet {
  // The bin where a drag began.
  #pressed = null;

  constructor(facet) {
    const { key, title, unit } = facet;
    this.ends = ["from", "to"].map((end) =>
      element("input", {
        type: unit === "date" ? "date" : "number",
        step: "any",
        ariaLabel: `${title} ${end}${UNITS[unit].sign && ", in percent"}`,
        onchange: () => {
          const range = this.ends.map(({ value }) => value && UNITS[unit].sent(value)).join("..");
          go({ [key]: range === ".." ? null : range });
        },
      }),
    );
    // The two fields do the same for keys and screen readers.
    this.bars = element("div", { className: "histogram", ariaHidden: true });
    this.bars.onpointerdown = (event) => {
      this.bars.setPointerCapture(event.pointerId);
      this.#pressed = this.#binAt(event);
    };
    this.bars.onpointermove = (event) => this.#pressed !== null && this.#mark(this.#dragged(event));
    this.bars.onpointerup = (event) => {
      if (this.#pressed === null) return;
      const range = this.#dragged(event);
      this.#pressed = null;
      go({ [key]: range === query().get(key) ? null : range });
    };
    this.bars.onpointercancel = () => (this.#pressed = null);
    this.missing = missingChoice(facet);
    const [from, to] = this.ends;
    const ends = element("div", { className: `ends ${unit}` }, from, "to", to, UNITS[unit].sign);
    this.root = element("div", {}, this.bars, ends, this.missing.root);
  }

  #binAt({ clientX }) {
    const [{ left, width }, count] = [this.bars.getBoundingClientRect(), this.facet.bins.length];
    return Math.max(0, Math.min(count - 1, Math.floor(((clientX - left) / width) * count)));
  }

  #dragged(event) {
    const [first, last] = [this.#pressed, this.#binAt(event)].sort((a, b) => a - b);
    return `${this.facet.bins[first].low}..${this.facet.bins[last].high}`;
  }

  #mark(range) {
    const read = this.facet.unit === "date" ? String : Number;
    const [low, high] = range.split("..");
    this.facet.bins.forEach((bin, at) => {
      const before = low && bin.low < read(low) && bin.high <= read(low);
      const after = high && bin.high > read(high) && bin.low >= read(high);
      this.bars.children[at].classList.toggle("outside", Boolean(before || after));
    });
  }

  update(facet) {
    const { key, unit, bins, low, high } = (this.facet = facet);
    const largest = Math.max(1, ...bins.map(({ count }) => count));
    this.bars.hidden = !bins.length;
    this.bars.replaceChildren(
      ...bins.map((bin) => {
        const range = rangeInWords(`${bin.low}..${bin.high}`, unit);
        const bar = element("span", { title: `${range}: ${counted(bin.count, "sample")}` });
        bar.style.setProperty(
          "--share",
          bin.count ? `max(2px, ${(100 * bin.count) / largest}%)` : "0%",
        );
        return bar;
      }),
    );
    const range = query().get(key) ?? "..";
    this.#mark(range);
    this.ends.forEach((field, at) => {
      const [end, extreme] = [range.split("..")[at], [low, high][at]];
      field.placeholder = extreme === null ? "" : UNITS[unit].shown(extreme);
      if (field !== document.activeElement) field.value = end ? UNITS[unit].shown(end) : "";
    });
    this.missing.show(facet);
  }
}
