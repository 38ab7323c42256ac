// The playhead and the selected range. Both are times, so they stay put when frames are added.
import { clamp } from "./view.js";

export class Cursor {
  frames = null;
  time = 0;
  speed = 1;
  isPlaying = false;
  range = null;
  // The time of the range's fixed end, and whether its other end follows the playhead.
  #anchor = null;
  #isOpen = false;
  #tick = 0;

  constructor(view, onChange) {
    Object.assign(this, { view, onChange });
  }

  get at() {
    return this.frames.at(this.time);
  }

  get anchor() {
    return this.frames.at(this.#anchor ?? this.time);
  }

  get maySelect() {
    return !this.frames.timeline.regions;
  }

  /** The first and last frame of the range, if there is one. */
  get chosen() {
    return this.range && this.frames.within(this.range.start, this.range.end);
  }

  seek(time) {
    this.time = clamp(time, 0, this.frames.duration);
    if (this.#isOpen) this.range = this.frames.span(this.anchor, this.at);
    this.view.reveal(this.time);
    this.onChange();
  }

  /** With `extend`, the range grows or shrinks with the move. */
  goTo(frame, extend) {
    const at = clamp(frame, 0, this.frames.length - 1);
    this.pause();
    if (extend) this.select(this.anchor, at);
    else this.seek(this.frames.start[at]);
  }

  /** The playhead goes to `head`. */
  select(anchor, head, { isOpen = false } = {}) {
    if (this.maySelect) {
      this.range = this.frames.span(anchor, head);
      [this.#anchor, this.#isOpen] = [this.frames.start[anchor], isOpen];
    }
    this.seek(head === this.at ? this.time : this.frames.start[head]);
  }

  selectStretch() {
    const { first, last } = this.frames.stretches.find((run) => run.last >= this.at);
    const { time } = this;
    this.select(first, last);
    this.seek(time);
  }

  clear(time = this.time) {
    [this.range, this.#anchor, this.#isOpen] = [null, null, false];
    this.seek(time);
  }

  play() {
    this.isPlaying = true;
    this.seek(this.time < this.frames.start.at(-1) ? this.time : 0);
    let before = performance.now();
    const advance = () => {
      const now = performance.now();
      // A hidden tab gets no ticks, and must not leap on when it comes back.
      this.seek(this.time + (Math.min(now - before, 250) / 1000) * this.speed);
      before = now;
      if (this.time < this.frames.duration) this.#tick = requestAnimationFrame(advance);
      else this.pause();
    };
    this.#tick = requestAnimationFrame(advance);
  }

  pause() {
    this.isPlaying = false;
    cancelAnimationFrame(this.#tick);
    this.onChange();
  }
}
