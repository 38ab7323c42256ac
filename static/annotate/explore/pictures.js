// Thumbnails on the plot. Each stands in free space near its point, so that it hides no point.
import { loadThumbnails } from "../grid/thumbnails.js";
import { inView } from "./dots.js";

const MOST = 60;
const CANDIDATES = 1500;
const REMEMBERED = 1000;
// Free space is tracked in squares of this many CSS pixels.
const CELL = 6;
const WAYS = [[1, 0], [-1, 0], [0, -1], [0, 1], [1, -1], [-1, -1], [1, 1], [-1, 1]]; // prettier-ignore

/** Which squares of the canvas are taken. Beyond its edge, all are. */
class Space {
  constructor({ width, height }) {
    [this.across, this.down] = [Math.floor(width / CELL), Math.floor(height / CELL)];
    this.taken = new Uint8Array(this.across * this.down);
  }

  #everyCell([x, y], reach, test) {
    const cell = (at) => Math.floor(at / CELL);
    for (let row = cell(y - reach); row <= cell(y + reach); row++) {
      for (let column = cell(x - reach); column <= cell(x + reach); column++) {
        const inside = row >= 0 && row < this.down && column >= 0 && column < this.across;
        if (!test(inside ? row * this.across + column : -1)) return false;
      }
    }
    return true;
  }

  isFree(place, reach) {
    return this.#everyCell(place, reach, (cell) => this.taken[cell] === 0);
  }

  take(place, reach) {
    this.#everyCell(place, reach, (cell) => (this.taken[cell] = 1));
  }
}

export class Pictures {
  // Each has its point's `row`, and the `shift` from there to its own middle.
  #placed = [];
  #side = 0;
  #images = new Map();
  #turn = 0;

  clear() {
    this.#placed = [];
    this.#turn++;
  }

  /** Choose and load the thumbnails for a view that has come to rest. The `pool` has every dot. */
  async settle(points, pool, view) {
    const turn = ++this.#turn;
    const side = Math.min(view.width, view.height) < 500 ? 34 : 48;
    const space = new Space(view);
    for (const each of new Set([points, pool]))
      for (const row of inView(each, each.rows, view))
        space.take(view.toCanvas(each.x[row], each.y[row]), 2);
    const placed = [];
    for (const row of inView(points, points.rows, view, CANDIDATES)) {
      const [x, y] = view.toCanvas(points.x[row], points.y[row]);
      const shifts = WAYS.map((way) => way.map((step) => step * (side / 2 + 2.5 * CELL)));
      const shift = shifts.find(([right, down]) =>
        space.isFree([x + right, y + down], side / 2 + 2),
      );
      if (!shift) continue;
      space.take([x + shift[0], y + shift[1]], side / 2 + CELL);
      if (placed.push({ row, shift }) === MOST) break;
    }
    if (this.#images.size > REMEMBERED) this.#images.clear();
    const missing = placed
      .map(({ row }) => points.sample[row])
      .filter((id) => !this.#images.has(id));
    if (missing.length)
      (await loadThumbnails(missing, 48)).forEach((image, at) =>
        this.#images.set(missing[at], image),
      );
    if (turn === this.#turn) [this.#placed, this.#side] = [placed, side];
  }

  /** The row whose thumbnail covers a place on the canvas. */
  at(points, view, [left, top]) {
    return this.#placed.find(({ row, shift }) => {
      const [x, y] = view.toCanvas(points.x[row], points.y[row]);
      return (
        Math.max(Math.abs(x + shift[0] - left), Math.abs(y + shift[1] - top)) <= this.#side / 2
      );
    })?.row;
  }

  /** Below the dots, which a zoom moves over them until the view rests. */
  draw(pen, points, view, colorOf) {
    pen.save();
    Object.assign(pen, { globalCompositeOperation: "destination-over", lineWidth: 1 });
    for (const { row, shift } of this.#placed) {
      const image = this.#images.get(points.sample[row]);
      if (!image) continue;
      const point = view.toCanvas(points.x[row], points.y[row]);
      const [x, y] = point.map((at, axis) => at + shift[axis]);
      const shrink = this.#side / Math.max(image.naturalWidth, image.naturalHeight);
      const [width, height] = [image.naturalWidth * shrink, image.naturalHeight * shrink];
      pen.drawImage(image, x - width / 2, y - height / 2, width, height);
      pen.fillStyle = pen.strokeStyle = colorOf(row);
      pen.fillRect(x - width / 2 - 2, y - height / 2 - 2, width + 4, height + 4);
      pen.stroke(new Path2D(`M${point}L${x},${y}`));
    }
    pen.restore();
  }
}
