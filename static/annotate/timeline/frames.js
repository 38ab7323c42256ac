// A recording's frames as the server gave them, and the stretches that they form.
import { page } from "../../core/api.js";

export const UNUSABLE = -1;
// A prediction below this confidence is worth a look.
const DOUBTFUL = 0.7;

export function clock(seconds, digits = 0) {
  const scale = 10 ** digits;
  const ticks = Math.floor(seconds * scale + 1e-6);
  const minutes = Math.floor(ticks / scale / 60);
  const rest = (ticks / scale - 60 * minutes)
    .toFixed(digits)
    .padStart(digits ? digits + 3 : 2, "0");
  if (minutes < 60) return `${minutes}:${rest}`;
  return `${Math.floor(minutes / 60)}:${String(minutes % 60).padStart(2, "0")}:${rest}`;
}

export class Frames {
  /** `timeline` is the answer of `GET timelines/ID`. */
  constructor(timeline) {
    Object.assign(this, timeline.frames, { timeline, length: timeline.frames.start.length });
    this.duration = Math.max(timeline.duration, this.end.at(-1), 0.001);
    this.guessed = this.runs((at) => this.predicted[at]);
    this.overlay([]);
  }

  /** Show `changes` that the server may not have yet: a range's `class_id`, or its labels `before`. */
  overlay(changes) {
    this.label = [...this.timeline.frames.label];
    for (const { start, end, class_id, before } of changes) {
      const { first, last } = this.within(start, end);
      for (let at = first; at <= last; at++) {
        if (this.mayLabel(at, first === last))
          this.label[at] = before ? (before[at - first] ?? 0) : (class_id ?? UNUSABLE);
      }
    }
    this.labeled = this.runs((at) => this.label[at]);
    this.stretches = this.runs((at) => this.label[at] || this.predicted[at] || "none");
  }

  mayLabel(at, isAlone) {
    return !this.kept[at] || (isAlone && this.kept[at] === "close");
  }

  /** The last frame that starts at or before `time`, else the first. */
  at(time) {
    let [low, high] = [0, this.length - 1];
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if (this.start[middle] <= time) low = middle;
      else high = middle - 1;
    }
    return low;
  }

  /** The frames that start from `start` on, and before `end`. */
  within(start, end) {
    const [first, last] = [this.at(start), this.at(end)];
    return { first: first + (this.start[first] < start), last: last - (this.start[last] >= end) };
  }

  /** The range of time that two frames enclose. */
  span(one, other) {
    return { start: this.start[Math.min(one, other)], end: this.end[Math.max(one, other)] };
  }

  /** Neighbouring frames with one value, leaving out those without. */
  runs(valueAt) {
    const found = [];
    for (let at = 0; at < this.length; at++) {
      const [value, run] = [valueAt(at), found.at(-1)];
      if (!value) continue;
      if (run?.value === value && run.last === at - 1 && this.start[at] - run.end < 0.002)
        Object.assign(run, { last: at, end: this.end[at] });
      else found.push({ value, first: at, last: at, ...this.span(at, at) });
    }
    return found;
  }

  /** From 0 to 1. A frame that has a label is in no doubt. */
  doubt(at) {
    return this.label[at] || !this.predicted[at] ? 0 : 1 - this.confidence[at];
  }

  /** The queue also asks for frames unlike any with a label, where a model is sure without cause. */
  isWanted(at) {
    return this.wanted[at] && !this.label[at];
  }

  /** The stretches that are worth a look. */
  doubtful() {
    return this.runs((at) => this.doubt(at) >= 1 - DOUBTFUL || this.isWanted(at));
  }

  imageUrl(at, size) {
    const { id, regions } = this.timeline;
    if (regions) return `${page.api}/timelines/${id}/scenes/${this.scene[at]}/image?size=${size}`;
    return `${page.api}/samples/${this.sample[at]}/image?size=${size}`;
  }
}
