// Keeps the item on show and the next few in hand, with their images loaded, so that no key waits
// for the network. An item is a sample, a page of the grid, or a flag to review.
import { page, request } from "../core/api.js";
import { outbox, waiting } from "./outbox.js";

const RENEW_MS = 60000;
const RELOAD_MS = 1500;
/** The most ids that the server takes in one list. */
export const LONGEST_LIST = 10000;

/**
 * A source has:
 * - `wanted(inHand)`: how many more items to fetch.
 * - `fetch(count, isNew)`: the next items, without the sample ids that `isNew` refuses.
 * - `idsOf(item)`: its sample ids.
 * - `load(item)`: load its images. It is called again if it throws.
 * - `loadsFirst`, optional: fetch no more while images are loading.
 * - `retryMs(inHand)`, optional: the pause before asking again after getting nothing.
 * - `renew()`, if its items are leased. They are given back when the page closes.
 * - `keeps(item)`, optional: its lease is not given back, since it is shown again after a reload.
 */
export class Prefetcher {
  /** The first is the one to show. */
  items = [];
  /** Why there is none to show: "loading", "empty" or an Error. */
  state = "loading";
  #source;
  #onChange;
  #busy = false;
  #wantedAgain = false;
  #loading;
  #retry;

  constructor(source, onChange) {
    this.#source = source;
    this.#onChange = onChange;
    if (!source.renew) return;
    setInterval(source.renew, RENEW_MS);
    document.addEventListener("visibilitychange", () => {
      if (document.hidden) return;
      source.renew();
      this.refill();
    });
    outbox.addEventListener("stored", () => this.state === "empty" && this.refill());
    addEventListener("pagehide", () =>
      release(this.items.filter((item) => !source.keeps?.(item)).flatMap(source.idsOf)),
    );
    // Brought back from the browser's page cache, the page no longer holds its leases.
    addEventListener("pageshow", (event) => event.persisted && location.reload());
  }

  /** The samples in hand, and those whose labels have not reached the server yet. */
  get holding() {
    const unsent = waiting().map((entry) => entry.sample);
    const ids = [...this.items.flatMap(this.#source.idsOf), ...unsent];
    return ids.filter(Boolean).slice(0, LONGEST_LIST);
  }

  /** Done with the first item. */
  advance() {
    this.items.shift();
    this.state = "loading";
    this.#onChange();
    this.refill();
  }

  /** Show this item next, as after an undo. Items that have no other samples give way to it. */
  putFirst(item) {
    const { idsOf } = this.#source;
    const ids = new Set(idsOf(item));
    this.items = [item, ...this.items.filter((other) => idsOf(other).some((id) => !ids.has(id)))];
    this.#loading = this.#load(item);
    this.#onChange();
  }

  async refill() {
    this.#wantedAgain = this.#busy;
    if (this.#busy) return;
    this.#busy = true;
    clearTimeout(this.#retry);
    try {
      while (await this.#fetchMore()) this.#onChange();
    } catch (refusal) {
      this.state = refusal;
    }
    this.#busy = false;
    this.#onChange();
    const pause = this.#source.retryMs?.(this.items.length);
    if (this.#wantedAgain) this.refill();
    // An import may be under way, or someone's lease about to end.
    else if (pause && this.state !== "loading" && !document.hidden)
      this.#retry = setTimeout(() => this.refill(), pause);
  }

  /** False once there are enough in hand, or no more to be had. */
  async #fetchMore() {
    if (this.#source.loadsFirst) await this.#loading;
    const count = this.#source.wanted(this.items.length);
    if (count <= 0) {
      this.state = "loading";
      return false;
    }
    // A label may be stored, or an undo bring a sample back, while the answer is on its way.
    const before = new Set(this.holding);
    let after;
    const isNew = (id) => !before.has(id) && !(after ??= new Set(this.holding)).has(id);
    const fresh = await this.#source.fetch(count, isNew);
    this.state = fresh.length ? "loading" : "empty";
    this.items.push(...fresh);
    this.#loading = Promise.all(fresh.map((item) => this.#load(item)));
    return fresh.length > 0;
  }

  async #load(item) {
    while (this.items.includes(item)) {
      try {
        await this.#source.load(item);
        break;
      } catch (error) {
        this.state = error;
        this.#onChange();
        await new Promise((resume) => setTimeout(resume, RELOAD_MS));
      }
    }
    this.#onChange();
  }
}

/** Give leased samples back. If this fails, their leases run out by themselves. */
export function release(samples) {
  if (!samples.length) return;
  request("POST", `${page.api}/queue/release`, { samples }, { keepalive: true }).catch(() => {});
}
