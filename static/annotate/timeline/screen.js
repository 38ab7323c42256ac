// The large picture. Paused or fast, it shows the pool's frames. At true speed it shows clips that
// the server decodes, so the browser need not know the codec, and the pool's frames where one is late.
import { page, request } from "../../core/api.js";
import { Pictures } from "./pictures.js";
import { say } from "./readouts.js";

const CLIP_SECONDS = 4;
const SIDE = 1280;

export class Screen {
  // By number: a clip's frames, which are none while it loads or if it failed.
  #clips = new Map();
  #isFetching = false;
  #shown = null;
  #wanted = null;

  constructor(canvas, onChange) {
    this.canvas = canvas;
    this.pictures = new Pictures({ kept: 30, atOnce: 2 }, (image) => {
      // A scrub can outrun the loading. A frame on the way is then better than a standstill.
      if (image && this.#wanted && !this.pictures.get(this.#wanted)) this.#paint(image);
      onChange();
    });
  }

  /** `speed` is 0 while paused. Returns false if the frame cannot be shown. */
  show(frames, time, speed) {
    const moving = speed === 1 && this.#clipFrame(frames.timeline.id, time, frames.duration);
    if (moving) {
      this.#wanted = null;
      if (moving.complete && moving.naturalWidth) this.#paint(moving);
      return true;
    }
    const at = frames.at(time);
    const near = [at, at + 1, at - 1].filter((each) => each >= 0 && each < frames.length);
    const urls = near.map((each) => frames.imageUrl(each, SIDE));
    this.pictures.want(speed > 1 ? urls.slice(0, 2) : urls);
    const image = this.pictures.get((this.#wanted = urls[0]));
    if (image) this.#paint(image);
    this.canvas.dataset.time = image ? frames.start[at] : "";
    return Boolean(image) || !this.pictures.hasFailed(urls[0]);
  }

  #paint(image) {
    if (image === this.#shown) return;
    this.#shown = image;
    Object.assign(this.canvas, { width: image.naturalWidth, height: image.naturalHeight });
    this.canvas.getContext("2d").drawImage(image, 0, 0);
  }

  #clipFrame(recording, time, duration) {
    const number = Math.floor(time / CLIP_SECONDS);
    const needed = [number, number + 1, number + 2].filter((n) => n * CLIP_SECONDS < duration);
    for (const old of this.#clips.keys()) if (!needed.includes(old)) this.#clips.delete(old);
    const missing = needed.find((each) => !this.#clips.has(each));
    if (missing !== undefined && !this.#isFetching) this.#fetch(recording, missing);
    const clip = this.#clips.get(number) ?? [];
    const frame = clip.findLast((each) => each.time <= time) ?? clip[0];
    if (frame) this.canvas.dataset.time = frame.time;
    return frame?.image;
  }

  async #fetch(recording, number) {
    this.#isFetching = true;
    this.#clips.set(number, []);
    const query = `start=${number * CLIP_SECONDS}&seconds=${CLIP_SECONDS}`;
    try {
      const { items } = await request("GET", `${page.api}/timelines/${recording}/clip?${query}`);
      const image = (src) => Object.assign(new Image(), { src });
      this.#clips.set(
        number,
        items.map((each) => ({ time: each.time, image: image(each.image_url) })),
      );
    } catch (refusal) {
      if (refusal.status) say(refusal.message);
    }
    this.#isFetching = false;
  }
}
