// Decoded pictures, loaded a few at a time. Only what is still wanted is loaded.

export class Pictures {
  #loaded = new Map();
  #loading = new Set();
  #failed = new Map();
  #wanted = [];

  constructor({ kept, atOnce }, onLoad) {
    Object.assign(this, { kept, atOnce, onLoad });
  }

  get(url) {
    return this.#loaded.get(url);
  }

  /** A picture that failed is tried again after a few seconds. */
  hasFailed(url) {
    return performance.now() - (this.#failed.get(url) ?? -Infinity) < 5000;
  }

  /** In order of need. It replaces the earlier wishes. */
  want(urls) {
    this.#wanted = urls;
    for (const url of urls) {
      const isKnown = this.#loaded.has(url) || this.#loading.has(url) || this.hasFailed(url);
      if (!isKnown && this.#loading.size < this.atOnce) this.#load(url);
    }
  }

  async #load(url) {
    this.#loading.add(url);
    const image = Object.assign(new Image(), { src: url });
    try {
      await image.decode();
      this.#loaded.set(url, image);
      if (this.#loaded.size > this.kept) this.#loaded.delete(this.#loaded.keys().next().value);
    } catch {
      this.#failed.set(url, performance.now());
    }
    this.#loading.delete(url);
    this.onLoad(this.#loaded.get(url));
    this.want(this.#wanted);
  }
}
