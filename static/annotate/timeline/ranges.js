// Labels for ranges: sent through the outbox, shown before the server has them, and undone.
import { page } from "../../core/api.js";
import { newKey, send, waiting } from "../../labels/outbox.js";

const MOST_UNDOS = 30;

export class Ranges {
  // By key, in order: the changes that the server's last answer may lack.
  #pending = new Map();

  constructor(recording) {
    this.recording = recording;
    this.name = `terralabel:${page.store}:ranges:${recording}`;
    // This tab's ranges, newest last. They outlast a reload, so that they can still be undone.
    this.history = JSON.parse(sessionStorage.getItem(this.name)) ?? [];
    for (const entry of waiting()) {
      const change = entry.undo ? this.history.find(({ key }) => key === entry.undo) : entry;
      if (change?.recording === recording) this.#pending.set(entry.key, change);
    }
  }

  get changes() {
    return [...this.#pending.values()];
  }

  get canUndo() {
    return this.history.some((each) => !each.isUndone);
  }

  /** `answer` has `class_id` or `unusable`. `before` are the range's labels until now. */
  label(range, answer, before) {
    const entry = { key: newKey(), recording: this.recording, ...range, ...answer };
    this.#pending.set(entry.key, entry);
    send({ route: "ranges", ...entry });
    this.history = [...this.history.slice(1 - MOST_UNDOS), { ...entry, before }];
    this.#save();
  }

  /** Returns the range that was taken back, if there was one. */
  undo() {
    const last = this.history.findLast((each) => !each.isUndone);
    if (!last) return null;
    const key = newKey();
    last.isUndone = true;
    this.#pending.set(key, last);
    send({ undo: last.key, key });
    this.#save();
    return last;
  }

  /** Call it before asking the server, and what it returns once the answer has come. */
  settle() {
    const unsent = new Set(waiting().map(({ key }) => key));
    const sent = [...this.#pending.keys()].filter((key) => !unsent.has(key));
    return () => sent.forEach((key) => this.#pending.delete(key));
  }

  #save() {
    try {
      sessionStorage.setItem(this.name, JSON.stringify(this.history));
    } catch {
      // With the storage full, undo works until the page is left.
    }
  }
}
