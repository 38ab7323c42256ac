// The part of a recording that the tracks show.

// The closest zoom shows about this many frames.
const FEWEST_FRAMES = 8;

export const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

export class View {
  start = 0;
  span = Infinity;

  /** Keeps the zoom, unless all of the recording was in view. */
  fitTo({ duration, length }) {
    const wasWhole = !(this.span < this.duration);
    this.duration = duration;
    this.least = Math.min(duration, (FEWEST_FRAMES * duration) / length);
    this.show(this.start, wasWhole ? duration : this.span);
  }

  get end() {
    return this.start + this.span;
  }

  show(start, span = this.span) {
    this.span = clamp(span, this.least, this.duration);
    this.start = clamp(start, 0, this.duration - this.span);
  }

  /** From 0 at the left edge to 1 at the right. */
  shareOf(time) {
    return (time - this.start) / this.span;
  }

  timeAt(share) {
    return this.start + share * this.span;
  }

  /** `time` stays where it is. */
  zoom(factor, time) {
    const span = clamp(this.span / factor, this.least, this.duration);
    this.show(time - clamp(this.shareOf(time), 0, 1) * span, span);
  }

  /** Turns the page if `time` is out of view. */
  reveal(time) {
    if (time > this.end) this.show(time - 0.1 * this.span);
    else if (time < this.start) this.show(time - 0.9 * this.span);
  }
}
