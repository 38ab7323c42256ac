// What the page says and marks about the playhead and the selected range.
import { byId, element } from "../../core/dom.js";
import { swatch } from "../../labels/class-picker.js";
import { clock } from "./frames.js";

export const framesText = (count) => `${count.toLocaleString("en")} frame${count === 1 ? "" : "s"}`;
export const rangeText = ({ start, end }) => `${clock(start, 1)} – ${clock(end, 1)}`;

const SAID_MS = 6000;
let silence;

/** The message lies over the picture, so it goes after a while. */
export function say(message) {
  write("message", message);
  clearTimeout(silence);
  silence = setTimeout(() => write("message", ""), SAID_MS);
}

function place(id, from, to = from) {
  byId(id).style.left = `${100 * from}%`;
  byId(id).style.width = `${100 * (to - from)}%`;
}

function write(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

/** The frame's class, and where that comes from. */
function verdict({ frames, at, time }) {
  if (time > frames.end[at] + 0.002 || time < frames.start[at]) return [0, "No frame here"];
  if (frames.label[at]) return [frames.label[at], "labeled"];
  if (!frames.predicted[at]) return [0, "No prediction yet"];
  const sure = `${Math.floor(100 * frames.confidence[at])}% sure`;
  return [frames.predicted[at], frames.timeline.regions ? `covers most, ${sure}` : sure];
}

export function showCursor(cursor, view, classOf) {
  const { frames, time, range, chosen } = cursor;
  const [classId, note] = verdict(cursor);
  const name = classId ? classOf(classId).name : "";
  const parts = classId
    ? [swatch(classOf(classId)), element("b", { className: "clip" }, name)]
    : [];
  byId("verdict").replaceChildren(...parts, element("span", {}, note));
  write("time", clock(time, 1));
  write("duration", clock(frames.duration));
  byId("play").ariaLabel = cursor.isPlaying ? "Pause" : "Play";
  // A screen reader would speak each step of a playing recording.
  if (!cursor.isPlaying) {
    Object.assign(byId("lanes"), {
      ariaValueMax: frames.duration,
      ariaValueNow: time.toFixed(1),
      ariaValueText: `${clock(time)}, ${name} ${note}`,
    });
  }
  place("playhead", view.shareOf(time));
  place("place", time / frames.duration);
  place("window", view.start / frames.duration, view.end / frames.duration);
  byId("range").hidden = !range;
  if (range) place("range", view.shareOf(range.start), view.shareOf(range.end));
  if (!cursor.maySelect) {
    byId("on-map").search = `?scene=${frames.scene[cursor.at]}`;
    return;
  }
  byId("chosen").classList.toggle("set", Boolean(range));
  write("chosen-range", range ? rangeText(range) : "Drag across the tracks");
  const count = range && framesText(chosen.last - chosen.first + 1);
  write("chosen-hint", range ? `${count}. Press a class's key.` : "Then press a class's key.");
}

export function showProgress(frames) {
  const labeled = frames.label.filter(Boolean).length.toLocaleString("en");
  const all = framesText(frames.length);
  write("progress", frames.timeline.regions ? all : `${labeled} of ${all} labeled`);
}
