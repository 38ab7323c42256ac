// The timeline: play a recording under its predictions, and label a range with one key.
import { page, request } from "../../core/api.js";
import { byId } from "../../core/dom.js";
import { bindActions, UNDO_KEYS } from "../../core/keys.js";
import { ClassPicker } from "../../labels/class-picker.js";
import { outbox, showStatusIn } from "../../labels/outbox.js";
import { Cursor } from "./cursor.js";
import { Frames, UNUSABLE } from "./frames.js";
import { bindGestures } from "./gestures.js";
import { Ranges } from "./ranges.js";
import { framesText, rangeText, say, showCursor, showProgress } from "./readouts.js";
import { Screen } from "./screen.js";
import { Tracks } from "./tracks.js";
import { View } from "./view.js";

const REFRESH_MS = 2000;
const SPEEDS = [1, 4, 16];

const recording = Number(byId("tracks").dataset.recording);
const picker = new ClassPicker(byId("classes"), (chosen) => label({ class_id: chosen.id }), say);
const classOf = (id) =>
  picker.byId(id) ?? { name: id === UNUSABLE ? "Unusable" : "", color: "#78828a" };
const view = new View();
const cursor = new Cursor(view, () => redraw(false));
const screen = new Screen(byId("picture"), () => redraw(false));
const tracks = new Tracks(classOf, () => redraw());
const ranges = new Ranges(recording);
const PLACE = `terralabel:${page.store}:timeline:${recording}`;

let isDue = false;
// The view that the tracks were drawn for.
let drawn = "";
let isRefreshing = false;

function redraw(tracksToo = true) {
  if (tracksToo) drawn = "";
  if (isDue || !cursor.frames) return;
  isDue = true;
  requestAnimationFrame(() => {
    isDue = false;
    const { frames, time, isPlaying, speed } = cursor;
    if (drawn !== `${view.start} ${view.span}`) tracks.draw(frames, view);
    drawn = `${view.start} ${view.span}`;
    byId("missing").hidden = screen.show(frames, time, isPlaying ? speed : 0);
    showCursor(cursor, view, classOf);
  });
}

function showLabels() {
  cursor.frames.overlay(ranges.changes);
  showProgress(cursor.frames);
  byId("undo").disabled = !ranges.canUndo;
  redraw();
}

async function refresh() {
  if (isRefreshing) return;
  isRefreshing = true;
  const [settled, old] = [ranges.settle(), cursor.frames];
  try {
    const url = `${page.api}/timelines/${recording}?unless=${old?.timeline.stamp ?? ""}`;
    const [timeline] = await Promise.all([request("GET", url), picker.load()]);
    settled();
    if (timeline) view.fitTo((cursor.frames = new Frames(timeline)));
    if (!old) begin();
    showLabels();
  } catch (refusal) {
    if (refusal.status === undefined) throw refusal;
    if (!old || refusal.status === 404) say(refusal.message);
  } finally {
    isRefreshing = false;
  }
}

function label(answer) {
  const { frames, range, chosen } = cursor;
  if (!frames || !cursor.maySelect) return;
  if (!range) return say("Select a range first: drag across the tracks, or press Enter.");
  const before = frames.label.slice(chosen.first, chosen.last + 1);
  const count = before.filter((_, at) => frames.mayLabel(chosen.first + at, before.length === 1));
  const kept = before.length - count.length;
  const why = `${framesText(kept)} left alone: labeled more closely, by someone else, or in an audit.`;
  if (!count.length) return say(why);
  ranges.label(range, answer, before);
  const { name } = classOf(answer.class_id ?? UNUSABLE);
  say(`${rangeText(range)} is now ${name}. ${kept ? why : ""}`);
  cursor.clear();
  showLabels();
}

function undo() {
  const taken = ranges.undo();
  if (!taken) return;
  const { first, last } = cursor.frames.within(taken.start, taken.end);
  if (first <= last) cursor.select(last, first);
  say(`${rangeText(taken)} was taken back.`);
  showLabels();
}

function toDoubt(forward) {
  const { frames } = cursor;
  const all = frames.doubtful();
  if (!all.length)
    return say(frames.guessed.length ? "Nothing here is uncertain." : "Label a few ranges first.");
  const run = forward
    ? (all.find(({ first }) => first > cursor.at) ?? all[0])
    : (all.findLast(({ last }) => last < cursor.at) ?? all.at(-1));
  const length = run.end - run.start;
  // Close enough to see it, and with room around it.
  if (length < view.span / 100 || run.start < view.start || run.end > view.end) {
    const span = Math.max(2 * length, Math.min(view.span, 60 * length));
    view.show(run.start + (length - span) / 2, span);
  }
  cursor.pause();
  cursor.select(run.last, run.first);
  say(`Uncertain stretch ${all.indexOf(run) + 1} of ${all.length}.`);
}

/** To where the class changes. A range that grows with it ends just before. */
function toChange({ key, shiftKey }) {
  const { at, frames } = cursor;
  const edges = frames.stretches.map((run) =>
    shiftKey && key === "ArrowDown" ? run.last : run.first,
  );
  const next = key === "ArrowDown" ? edges.find((e) => e > at) : edges.findLast((e) => e < at);
  cursor.goTo(next ?? at, shiftKey);
}

function zoom(factor) {
  view.zoom(factor, cursor.time);
  redraw();
}

const actions = {
  play: () => (cursor.isPlaying ? cursor.pause() : cursor.play()),
  speed() {
    cursor.speed = SPEEDS[(SPEEDS.indexOf(cursor.speed) + 1) % SPEEDS.length];
    byId("speed").textContent = `${cursor.speed}×`;
  },
  move: ({ key, shiftKey }) => cursor.goTo(cursor.at + (key === "ArrowLeft" ? -1 : 1), shiftKey),
  leap: ({ key, shiftKey }) => cursor.goTo(key === "Home" ? 0 : Infinity, shiftKey),
  change: toChange,
  earlier: () => toDoubt(false),
  later: () => toDoubt(true),
  from: () => cursor.select(cursor.at, cursor.at, { isOpen: true }),
  to: () => cursor.select(cursor.anchor, cursor.at),
  stretch: () => cursor.selectStretch(),
  clear: () => cursor.clear(),
  closer: () => zoom(2),
  further: () => zoom(0.5),
  fit: () => zoom(0),
  unusable: () => label({ unusable: true }),
  undo,
};
const KEYS = {
  ...UNDO_KEYS,
  ...{
    " ": "play",
    ">": "speed",
    ArrowLeft: "move",
    ArrowRight: "move",
    Home: "leap",
    End: "leap",
  },
  ...{ ArrowUp: "change", ArrowDown: "change", ",": "earlier", ".": "later" },
  ...{ "[": "from", "]": "to", Enter: "stretch", Escape: "clear", Delete: "unusable" },
  ...{ "+": "closer", "=": "closer", "-": "further", "\\": "fit" },
};

/** Once the frames have come. A reload goes back to where the tab was. */
function begin() {
  const { time = 0, start = 0, span } = JSON.parse(sessionStorage.getItem(PLACE)) ?? {};
  view.show(start, span);
  cursor.seek(time);
  say("");
  addEventListener("pagehide", () =>
    sessionStorage.setItem(PLACE, JSON.stringify({ ...view, time: cursor.time })),
  );
  bindActions(actions, KEYS, {
    picker: cursor.maySelect ? picker : undefined,
    repeating: ["move", "change"],
  });
  bindGestures(cursor, view, redraw);
  new ResizeObserver(() => redraw()).observe(byId("lanes"));
}

byId("recording").addEventListener("change", ({ target }) => {
  location.search = `?recording=${target.value}`;
});
showStatusIn(byId("saved"));
outbox.addEventListener("stored", refresh);
setInterval(() => document.hidden || refresh(), REFRESH_MS);
refresh();
