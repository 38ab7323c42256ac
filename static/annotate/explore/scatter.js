// The canvas: the pool's points, dimmed outside the filter, with thumbnails and the lasso's outline.
import { colour, DIMMED } from "./colouring.js";
import { drawDots } from "./dots.js";
import { Pictures } from "./pictures.js";
import { nearest } from "./points.js";
import { View } from "./view.js";

const RESTING_MS = 120;

export class Scatter {
  view = new View();
  /** All the pool's points, and those that pass the filter. Null until they are loaded. */
  pool = null;
  points = null;
  /** The row with a ring around it, and the lasso's corners on the plane. */
  ringed = null;
  outline = null;
  withPictures = true;
  #pictures = new Pictures();
  #frame = 0;
  #resting;

  constructor(canvas) {
    this.canvas = canvas;
    new ResizeObserver(() => {
      const ratio = Math.min(devicePixelRatio, 2);
      const [width, height] = [canvas.clientWidth || 1, canvas.clientHeight || 1];
      Object.assign(this.view, { width, height });
      Object.assign(canvas, { width: width * ratio, height: height * ratio });
      this.moved();
    }).observe(canvas);
  }

  /** Returns the entries of the legend. */
  show(points, pool, mode, classes) {
    if (points !== this.points || !this.withPictures) this.#pictures.clear();
    if (points !== this.points) this.ringed = null;
    Object.assign(this, { points, pool, colours: colour(points, pool, mode, classes) });
    this.moved();
    return this.colours.entries;
  }

  /** Call after any change of the view. */
  moved() {
    this.redraw();
    clearTimeout(this.#resting);
    this.#resting = setTimeout(() => {
      if (this.points && this.withPictures)
        this.#pictures.settle(this.points, this.pool, this.view).then(
          () => this.redraw(),
          () => {},
        );
    }, RESTING_MS);
  }

  /** The row at a place on the canvas, or with no limit on the `reach` the nearest; else null. */
  rowAt(place, reach = 14) {
    const { points, view } = this;
    return (
      this.#pictures.at(points, view, place) ??
      nearest(points, points.rows, view.toPlane(place), reach / view.scale)
    );
  }

  placeOf(row) {
    return this.view.toCanvas(this.points.x[row], this.points.y[row]);
  }

  redraw() {
    if (this.#frame) return;
    this.#frame = requestAnimationFrame(() => {
      this.#frame = 0;
      if (this.points && this.canvas.clientWidth && this.canvas.clientHeight) this.#draw();
    });
  }

  #draw() {
    const { canvas, points, pool, view } = this;
    const { pixels, front, back, colorOf } = this.colours;
    const pen = canvas.getContext("2d");
    const dimmed = points === pool ? [] : [{ points: pool, rows: pool.rows, pixel: DIMMED }];
    drawDots(
      pen,
      [...dimmed, { points, rows: back, pixels }, { points, rows: front, pixels }],
      view,
    );
    pen.setTransform(new DOMMatrix().scale(canvas.width / view.width));
    this.#pictures.draw(pen, points, view, colorOf);
    Object.assign(pen, {
      strokeStyle: getComputedStyle(canvas).color,
      lineWidth: 1.5,
      lineJoin: "round",
    });
    if (this.outline)
      pen.stroke(
        new Path2D(`M${this.outline.map((corner) => view.toCanvas(...corner)).join("L")}Z`),
      );
    if (this.ringed === null) return;
    pen.beginPath();
    pen.arc(...this.placeOf(this.ringed), 8, 0, 2 * Math.PI);
    pen.stroke();
  }
}
