// The pages of the grid, dealt and leased by a route of the API.
import { page, request } from "../../core/api.js";
import { outbox, waiting } from "../../labels/outbox.js";
import { LONGEST_LIST, Prefetcher, release } from "../../labels/prefetcher.js";
import { capacity, sideFor } from "./board.js";
import { GridPage } from "./grid-page.js";
import { loadThumbnails } from "./thumbnails.js";

const IN_HAND = 2;

/** `fields` are added to each request to `url`. */
export function gridFeed(url, fields, onChange) {
  // Samples that were shown, got no label, and should not come straight back.
  const passed = new Set();
  let renewalPostponed = false;
  const pages = new Prefetcher(
    {
      wanted: (inHand) => IN_HAND - inHand,
      fetch: deal,
      idsOf: ({ ids }) => ids,
      load,
      loadsFirst: true,
      retryMs: () => 2000,
      renew,
      keeps: ({ edited }) => edited,
    },
    onChange,
  );
  outbox.addEventListener("stored", () => renewalPostponed && renew());

  async function deal(_count, isNew) {
    const body = {
      ...fields,
      count: capacity(),
      holding: pages.holding,
      passed: [...passed].slice(-LONGEST_LIST),
    };
    const dealt = new GridPage(await request("POST", url, body, { timeout: 120000 }));
    dealt.items = dealt.items.filter(({ id }) => isNew(id));
    return dealt.items.length ? [dealt] : [];
  }

  async function load({ loaded, items, ids }) {
    if (loaded) return;
    const images = await loadThumbnails(ids, sideFor(items.length));
    items.forEach((tile, at) => (tile.image = images[at]));
  }

  async function renew() {
    // Until an undo has reached the server, its tiles look labeled there.
    renewalPostponed = waiting().some((entry) => entry.undo);
    const tiles = pages.items.flatMap(({ items }) => items);
    if (renewalPostponed || !tiles.length) return;
    const samples = tiles.map(({ id }) => id);
    const answer = await request("POST", `${page.api}/grid/hold`, { samples }).catch(() => null);
    if (!answer) return;
    for (const tile of tiles) tile.lost = answer.lost.includes(tile.id);
    onChange();
  }

  /** Done with the first page. `unanswered` are its samples for which nothing was sent. */
  function advance(unanswered) {
    unanswered.forEach((id) => passed.add(id));
    release(unanswered);
    pages.advance();
  }

  /** Show pages again, after an undo or a reload. Their leases may have ended. */
  function restore(...earlier) {
    const ids = new Set(earlier.flatMap((each) => each.ids));
    for (const other of pages.items) other.items = other.items.filter(({ id }) => !ids.has(id));
    ids.forEach((id) => passed.delete(id));
    earlier.reverse().forEach((each) => pages.putFirst(each));
    renew();
    pages.refill();
  }

  return { pages, passed, advance, restore };
}
