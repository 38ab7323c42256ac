// The ids of the samples that are selected.
import { announce } from "../../core/feedback.js";
import { number } from "./wording.js";

/** The most that the server labels or removes at once. */
const MOST = 100_000;

class Selection extends EventTarget {
  ids = new Set();

  #changed() {
    this.dispatchEvent(new Event("change"));
  }

  /** False if they are too many. */
  add(ids) {
    const more = ids.length <= MOST && new Set([...this.ids, ...ids]);
    if (!more || more.size > MOST) {
      announce(`At most ${number(MOST)} samples can be selected at once. Narrow the filter.`);
      return false;
    }
    this.ids = more;
    this.#changed();
    return true;
  }

  toggle(id) {
    if (this.ids.delete(id)) this.#changed();
    else this.add([id]);
  }

  clear() {
    this.ids = new Set();
    this.#changed();
  }
}

/** Fires "change". */
export const selection = new Selection();
