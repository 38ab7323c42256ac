// The part of the scene's class map that is in view, as the server last gave it.
import { page, Refusal } from "../../core/api.js";
import { map, scale, scene } from "./view.js";

export const UNUSABLE = -1;
export const [PREDICTED, LABELED, CORRECTED] = [0, 1, 2];
// More would take too long to redraw after an answer.
const MOST_PIXELS = 1_200_000;
// In screen pixels. A little more than the view is fetched, so that a small pan needs nothing.
const MARGIN = 64;

/** The view's part of the scene, widened by `margin` screen pixels, on a grid of this `step`. */
function inView(step, margin) {
  const [seen, reach] = [map.getBounds(), margin / scale()];
  const span = (low, high, side) => {
    const first = Math.max(
      0,
      Math.min(Math.floor((low - reach) / step), Math.ceil(side / step) - 1),
    );
    return [first * step, Math.max(1, Math.ceil(Math.min(high + reach, side) / step) - first)];
  };
  const [x, columns] = span(seen.getWest(), seen.getEast(), scene.width);
  const [y, rows] = span(seen.getSouth(), seen.getNorth(), scene.height);
  return { x, y, columns, rows, step };
}

function wanted() {
  for (let step = 2 ** Math.max(0, Math.floor(-map.getZoom())); ; step *= 2) {
    const window = inView(step, MARGIN);
    if (window.columns * window.rows <= MOST_PIXELS) return window;
  }
}

export class ClassMap {
  window = { x: 0, y: 0, columns: 0, rows: 0, step: 0 };
  /** Changes with every label, correction, class and model. */
  version = null;
  /** Class ids by sample, for labels that the server's map does not show yet. */
  assumed = new Map();

  #isEnough() {
    const [{ x, y, columns, rows, step }, next] = [this.window, wanted()];
    const seen = inView(next.step, 0);
    return (
      step === next.step &&
      seen.x >= x &&
      seen.y >= y &&
      seen.x + seen.columns * step <= x + columns * step &&
      seen.y + seen.rows * step <= y + rows * step
    );
  }

  /** True if there was news. */
  async refresh() {
    const isEnough = this.#isEnough();
    const window = isEnough ? this.window : wanted();
    const away = () => Promise.reject(new Refusal(0, "The server cannot be reached."));
    const response = await fetch(
      `${page.api}/scenes/${scene.id}/map?${new URLSearchParams(window)}`,
      {
        cache: "no-store",
        headers: isEnough ? { "If-None-Match": this.version } : {},
        signal: AbortSignal.timeout(60000),
      },
    ).catch(away);
    if (response.status === 304) return false;
    if (!response.ok)
      throw new Refusal(response.status, (await response.json().catch(away)).detail);
    const [buffer, count] = [
      await response.arrayBuffer().catch(away),
      window.columns * window.rows,
    ];
    this.window = window;
    this.version = response.headers.get("ETag");
    this.samples = new Int32Array(buffer, 0, count);
    this.classes = new Int32Array(buffer, 4 * count, count);
    this.confidence = new Uint8Array(buffer, 8 * count, count);
    this.sources = new Uint8Array(buffer, 9 * count, count);
    return true;
  }

  /** The window's column at a scene's x, or -1. */
  column(x) {
    const column = Math.floor((x - this.window.x) / this.window.step);
    return column >= 0 && column < this.window.columns && x < scene.width ? column : -1;
  }

  row(y) {
    const row = Math.floor((y - this.window.y) / this.window.step);
    return row >= 0 && row < this.window.rows && y < scene.height ? row : -1;
  }

  /** The middle of the pixel that is shown at a point. Zoomed out, one stands for many. */
  shownAt(point) {
    const step = this.window.step || 1;
    return point.map((pixel) => Math.floor(pixel / step) * step + Math.floor(step / 2) + 0.5);
  }

  /** What is known of the pixel at [x, y]; null outside the window. `sample` is 0 without data. */
  at([x, y]) {
    const [column, row] = [this.column(x), this.row(y)];
    if (column < 0 || row < 0) return null;
    const at = row * this.window.columns + column;
    const [sample, source] = [this.samples[at], this.sources[at]];
    if (source !== CORRECTED && this.assumed.has(sample))
      return { sample, classId: this.assumed.get(sample), confidence: 255, source: LABELED };
    return { sample, classId: this.classes[at], confidence: this.confidence[at], source };
  }
}
