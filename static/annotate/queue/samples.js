// The labeling page's samples, leased from the queue.
import { page, request } from "../../core/api.js";
import { Prefetcher } from "../../labels/prefetcher.js";
import { filter } from "../filters/active.js";
import { loadImage } from "./stage.js";

// Few, because each one in hand was chosen by a model that has not seen the newest labels.
const AHEAD = 4;
const AHEAD_WHEN_HURRIED = 12;
const HURRIED_MS = 250;

export function prefetchSamples(onChange) {
  let [lastStep, hurried] = [0, false];
  const ask = (count) =>
    request("POST", `${page.api}/queue`, { count, audit: true, holding: samples.holding, filter });
  const samples = new Prefetcher(
    {
      wanted: (inHand) => 1 + (hurried ? AHEAD_WHEN_HURRIED : AHEAD) - inHand,
      fetch: async (count, isNew) => (await ask(count)).items.filter(({ id }) => isNew(id)),
      idsOf: ({ id }) => [id],
      load: (sample) => sample.image || loadImage(sample),
      retryMs: (inHand) => (inHand ? 2000 : 250),
      renew: () => ask(0).catch(() => {}),
    },
    onChange,
  );

  function advance() {
    hurried = performance.now() - lastStep < HURRIED_MS;
    lastStep = performance.now();
    samples.advance();
  }

  return { samples, advance };
}
