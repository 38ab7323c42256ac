// A grid of any length, of which only the rows near the view are in the document.

// Browsers cap an element's height. A longer list slides through a stretch of this many pixels.
const MOST_HEIGHT = 4_000_000;
const SPARE_ROWS = 2;
const GAP = 6;
const clamp = (value, most) => Math.max(0, Math.min(most, value));

export class VirtualList {
  count = 0;
  columns = 1;
  /** By their place in the list. */
  elements = new Map();
  #shape = () => [1, () => 1];
  #size = [1, 1];
  // How far down the whole list the stretch starts.
  #base = 0;

  /** `scroller` has one child, which holds the items. `onShow` gets their places, visible first. */
  constructor(scroller, makeItem, onShow) {
    Object.assign(this, { scroller, makeItem, onShow, holder: scroller.firstElementChild });
    scroller.addEventListener("scroll", () => this.#scrolled());
    new ResizeObserver(() => this.arrange()).observe(scroller);
  }

  get #rowHeight() {
    return this.#size[1] + GAP;
  }

  get #height() {
    return Math.ceil(this.count / this.columns) * this.#rowHeight;
  }

  get #top() {
    return this.#base + this.scroller.scrollTop;
  }

  /** The place of the first item in view. */
  get first() {
    return Math.round(this.#top / this.#rowHeight) * this.columns;
  }

  /** `shape` gives the least width of an item, and a function from its width to its height. */
  arrange({ count = this.count, first = null, shape = this.#shape } = {}) {
    [this.count, this.#shape] = [count, shape];
    const room = this.holder.clientWidth + GAP;
    if (room === GAP) return this.#keepOnly(0, 0); // it is hidden
    const rows = first === null ? this.#top / this.#rowHeight : Math.floor(first / this.columns);
    const [least, heightOf] = shape();
    const columns = Math.max(1, Math.floor(room / (least + GAP)));
    const width = Math.floor(room / columns - GAP);
    const row = columns === this.columns ? rows : Math.floor((first ?? this.first) / columns);
    [this.columns, this.#size] = [columns, [width, heightOf(width)]];
    this.holder.style.height = `${Math.min(this.#height, MOST_HEIGHT)}px`;
    this.#scrollTo(Math.round(row * this.#rowHeight));
  }

  /** Scroll as little as brings an item into view. */
  reveal(place) {
    const top = Math.floor(place / this.columns) * this.#rowHeight;
    const least = top + this.#rowHeight + GAP - this.scroller.clientHeight;
    this.#scrollTo(Math.min(top, Math.max(least, this.#top)));
  }

  #scrollTo(top) {
    this.#base = clamp(top - MOST_HEIGHT / 2, this.#height - MOST_HEIGHT);
    this.scroller.scrollTop = top - this.#base;
    this.#draw();
  }

  #scrolled() {
    const fromMiddle = Math.abs(this.scroller.scrollTop - MOST_HEIGHT / 2);
    if (this.#height > MOST_HEIGHT && fromMiddle > 0.49 * MOST_HEIGHT) {
      const base = clamp(this.#top - MOST_HEIGHT / 2, this.#height - MOST_HEIGHT);
      if (base !== this.#base) return this.#scrollTo(this.#top);
    }
    this.#draw();
  }

  #keepOnly(from, to) {
    for (const [place, item] of this.elements) {
      if (place >= from && place < to) continue;
      item.remove();
      this.elements.delete(place);
    }
  }

  #draw() {
    const rowAt = (top) => Math.floor(top / this.#rowHeight);
    const placeOf = (row) => clamp(row * this.columns, this.count);
    const [from, first, to] = [
      rowAt(this.#top) - SPARE_ROWS,
      rowAt(this.#top),
      rowAt(this.#top + this.scroller.clientHeight) + 1 + SPARE_ROWS,
    ].map(placeOf);
    const range = (start, end) => Array.from({ length: end - start }, (_, at) => start + at);
    this.#keepOnly(from, to);
    const [width, height] = this.#size;
    for (const place of range(from, to)) {
      if (!this.elements.has(place)) {
        const [item, before] = [this.makeItem(place), this.elements.get(place - 1)];
        if (before) before.after(item);
        else this.holder.prepend(item);
        this.elements.set(place, item);
      }
      Object.assign(this.elements.get(place).style, {
        left: `${(place % this.columns) * (width + GAP)}px`,
        top: `${Math.floor(place / this.columns) * this.#rowHeight - this.#base}px`,
        width: `${width}px`,
        height: `${height}px`,
      });
    }
    this.onShow([...range(first, to), ...range(from, first)]);
  }
}
