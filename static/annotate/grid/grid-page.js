// One page of tiles, and what the annotator has said of it. No DOM and no network.
//
// A tile's `mark` is what will be sent for it: { class_id }, { unusable } or { skip }. A skip that
// is `asking` still waits for a class key. In a hunt a click marks a { match }, which gets the
// screen's class, and the other tiles get no label.

export class GridPage {
  selected = [];

  /** From the feed's answer, or from `toJSON`. */
  constructor({ items, class_id, reason, left, note, renamed }) {
    Object.assign(this, { items, class_id, reason, left, note, renamed });
  }

  toJSON() {
    return {
      ...this,
      items: this.items.map(({ id, alternatives, mark }) => ({ id, alternatives, mark })),
      selected: [],
    };
  }

  get ids() {
    return this.items.map((tile) => tile.id);
  }

  get hunting() {
    return this.reason === "like";
  }

  /** Whether the annotator has said anything of it. */
  get edited() {
    return Boolean(this.renamed) || this.items.some((tile) => tile.mark);
  }

  get loaded() {
    return this.items.every((tile) => tile.image !== undefined);
  }

  /** The tiles that can get a label: they have an image, and nobody else has them. */
  get open() {
    return this.items.filter((tile) => tile.image && !tile.lost);
  }

  /** Give the whole screen another class than the proposed one. */
  rename(class_id) {
    Object.assign(this, { class_id, renamed: true });
  }

  select(tile, adding) {
    this.selected = [...(adding ? this.selected.filter((other) => other !== tile) : []), tile];
  }

  /** The class that a click gives: the hunted one, or the tile's likeliest that is not the screen's. */
  classAtAClick(tile) {
    return this.hunting
      ? this.class_id
      : this.class_id && tile.alternatives.find((id) => id !== this.class_id);
  }

  /** The class that a tile is marked with, if any. */
  classOf({ mark }) {
    return mark?.match ? this.class_id : mark?.class_id;
  }

  /** Mark a tile as odd, or in a hunt as a match. */
  flip(tile, adding) {
    const class_id = this.classAtAClick(tile);
    tile.mark ??= this.hunting
      ? { match: true }
      : class_id
        ? { class_id }
        : { skip: true, asking: true };
    this.select(tile, adding);
  }

  matchAll() {
    for (const tile of this.open) tile.mark ??= { match: true, how: "grid" };
    this.selected = [];
  }

  unmark(tile) {
    delete tile.mark;
    this.select(tile);
  }

  /** The tiles that a class key would mark. With none, it sets the screen's class. */
  get targets() {
    return this.selected.length
      ? this.items.filter((tile) => this.selected.includes(tile) || tile.mark?.asking)
      : [];
  }

  mark(mark) {
    for (const tile of this.targets) tile.mark = mark;
  }

  /** Entries for the outbox. A tile marked by hand carries no `how`, so it is learnt in full. */
  entries(batch, onlyMarked) {
    return this.open
      .filter((tile) => tile.mark || !onlyMarked)
      .map(({ id, mark }) => {
        const { asking, match, ...answer } = mark ?? { match: true, how: "grid" };
        return {
          sample: id,
          key: `${batch}-${id}`,
          batch,
          ...answer,
          ...(match && { class_id: this.class_id }),
        };
      });
  }
}
