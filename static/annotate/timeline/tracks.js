// Draws the tracks: a ruler, thumbnails, and bands of predictions, labels and uncertainty.
import { byId } from "../../core/dom.js";
import { clock } from "./frames.js";
import { Pictures } from "./pictures.js";

const TICKS = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600];
const FONT = "11px Inter, system-ui, sans-serif";

/** A cleared canvas to draw on in CSS pixels, in the colour that the style sheet gives it. */
function pen(id) {
  const canvas = byId(id);
  const { clientWidth: width, clientHeight: height } = canvas;
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(context, { fillStyle: getComputedStyle(canvas).color, textBaseline: "middle" });
  return { context, width, height };
}

function inkOn(color) {
  const [red, green, blue] = [1, 3, 5].map((at) => parseInt(color.slice(at, at + 2), 16));
  return 0.3 * red + 0.59 * green + 0.11 * blue > 130 ? "#000" : "#fff";
}

function drawRuler(view) {
  const { context, width, height } = pen("ruler");
  const step = TICKS.find((each) => (each / view.span) * width >= 70) ?? view.span / 4;
  context.font = FONT;
  for (let tick = Math.floor(view.start / step) * 5; (tick * step) / 5 <= view.end; tick++) {
    const time = (tick * step) / 5;
    const x = Math.round(view.shareOf(time) * width);
    context.globalAlpha = tick % 5 ? 0.4 : 1;
    context.fillRect(x, height - (tick % 5 ? 4 : 10), 1, 10);
    if (tick % 5 === 0) context.fillText(clock(time, step < 1 ? 1 : 0), x + 4, height / 2 - 1);
  }
}

function drawBand(id, runs, view, classOf, { named = true } = {}) {
  const { context, width, height } = pen(id);
  context.font = `600 ${FONT}`;
  for (const run of runs) {
    if (run.end < view.start || run.start > view.end) continue;
    const left = Math.max(0, view.shareOf(run.start) * width);
    const wide = Math.min(width, view.shareOf(run.end) * width) - left;
    const { color, name } = classOf(run.value);
    context.fillStyle = color;
    context.beginPath();
    context.roundRect(left, 0, wide > 5 ? wide - 1 : Math.max(wide, 1), height, wide > 8 ? 3 : 0);
    context.fill();
    if (!named || wide < Math.min(80, context.measureText(name).width + 9)) continue;
    context.save();
    context.clip();
    context.fillStyle = inkOn(color);
    context.fillText(name, left + 5, height / 2 + 0.5);
    context.restore();
  }
}

/** A column of pixels shows the most uncertain of its frames, so that none hides in a long view.
 * Heights are square roots, since small doubts matter too. A triangle marks a wanted frame. */
function drawDoubt(frames, view) {
  const { context, width, height } = pen("doubt");
  const columns = new Float32Array(width);
  for (let at = frames.at(view.start); at <= frames.at(view.end); at++) {
    const past = Math.min(width, view.shareOf(frames.end[at]) * width);
    for (let x = Math.max(0, Math.floor(view.shareOf(frames.start[at]) * width)); x < past; x++)
      columns[x] = Math.max(columns[x], Math.sqrt(frames.doubt(at)));
    if (!frames.isWanted(at)) continue;
    const middle = view.shareOf((frames.start[at] + frames.end[at]) / 2) * width;
    context.fill(new Path2D(`M${middle - 4},1 h8 l-4,7 z`));
  }
  columns.forEach((doubt, x) => context.fillRect(x, height * (1 - doubt), 1, height * doubt));
}

export class Tracks {
  constructor(classOf, onChange) {
    this.classOf = classOf;
    this.thumbnails = new Pictures({ kept: 600, atOnce: 3 }, onChange);
  }

  draw(frames, view) {
    const whole = { start: 0, end: frames.duration, shareOf: (time) => time / frames.duration };
    drawRuler(view);
    this.#drawFilm(frames, view);
    drawBand("guessed", frames.guessed, view, this.classOf);
    drawBand("labeled", frames.labeled, view, this.classOf);
    drawDoubt(frames, view);
    const known = frames.stretches.filter((run) => run.value !== "none");
    drawBand("whole", known, whole, this.classOf, { named: false });
  }

  /** Thumbnails lie on a grid of time, so that they move with a pan and are loaded once. */
  #drawFilm(frames, view) {
    const { context, width, height } = pen("film");
    const { timeline } = frames;
    const wide = height * Math.max(0.75, Math.min(2, timeline.width / timeline.height || 1));
    const step = 2 ** (Math.round(2 * Math.log2((wide / width) * view.span)) / 2);
    const wanted = [];
    for (let slot = Math.floor(view.start / step); slot * step < view.end; slot++) {
      const at = frames.at((slot + 0.5) * step);
      if (frames.end[at] < slot * step) continue;
      wanted.push(frames.imageUrl(at, 192));
      const image = this.thumbnails.get(wanted.at(-1));
      const box = [view.shareOf(slot * step) * width, 0, (step / view.span) * width - 1, height];
      if (!image) {
        context.fillRect(...box);
        continue;
      }
      const scale = Math.min(image.width / box[2], image.height / height);
      const [across, down] = [box[2] * scale, height * scale];
      const corner = [(image.width - across) / 2, (image.height - down) / 2];
      context.drawImage(image, ...corner, across, down, ...box);
    }
    this.thumbnails.want(wanted);
  }
}
