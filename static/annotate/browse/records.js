// What is known of the samples in view: `facts` from the API, an `image`, and for a table its `row`.
import { page, request } from "../../core/api.js";
import { waiting } from "../../labels/outbox.js";
import { loadThumbnails } from "../grid/thumbnails.js";
import { loadRows } from "../viewer/cells.js";

const REMEMBERED = 1200;
export const OF_ROWS = "rows" in document.getElementById("browser").dataset;

/** Fires "change" when a record has. */
export const records = new EventTarget();
const changed = () => records.dispatchEvent(new Event("change"));

// Least recently wanted first.
const known = new Map();
let [wanted, side, epoch] = [[], 0, 0];

export const recordOf = (id) => known.get(id);

/** The facts, with the label that is still on its way to the server. Null for a removed sample. */
export const factsOf = (record) => record?.facts && { ...record.facts, ...record.assumed };

/** Keeps loading what `wanted` lacks. One request at a time, so fast scrolling piles up none. */
function loader(lacks, most, load) {
  let busy = false;
  return async function run() {
    if (busy) return;
    busy = true;
    try {
      for (let some; (some = wanted.filter(lacks).slice(0, most)).length; changed())
        await load(
          some,
          some.map(({ id }) => id),
        );
    } catch {
      await new Promise((resume) => setTimeout(resume, 2000));
      setTimeout(run);
    }
    busy = false;
  };
}

async function loadFacts(some, ids) {
  const [asked, sent, assumed] = [epoch, !waiting().length, some.map((each) => each.assumed)];
  const { items } = await request("GET", `${page.api}/samples?samples=${ids}&limit=${ids.length}`);
  some.forEach((record, at) => {
    Object.assign(record, {
      facts: items.find(({ id }) => id === record.id) ?? null,
      epoch: asked,
    });
    if (sent && record.assumed === assumed[at]) record.assumed = null;
  });
}

async function loadImages(some, ids) {
  const asked = side;
  const images = await loadThumbnails(ids, asked);
  some.forEach((record, at) => Object.assign(record, { image: images[at], side: asked }));
}

async function loadCells(some, ids) {
  const rows = await loadRows(ids);
  for (const record of some) record.row = rows[record.id] ?? null;
}

const LOADERS = [
  loader((record) => record.epoch !== epoch, 300, loadFacts),
  loader((record) => record.side < side, 36, loadImages),
  loader((record) => OF_ROWS && record.row === undefined, 20, loadCells),
];

/** Load these samples, the first ones first, with thumbnails for `pixels` a side. */
export function want(ids, pixels) {
  wanted = ids.map((id) => {
    const record = known.get(id) ?? { id, side: 0 };
    known.delete(id);
    known.set(id, record);
    return record;
  });
  for (const id of known.keys())
    if (known.size > Math.max(REMEMBERED, ids.length)) known.delete(id);
  side = pixels;
  for (const run of LOADERS) run();
}

/** Labels or predictions may have changed. */
export function reloadFacts() {
  epoch++;
  for (const run of LOADERS) run();
}

/** Show a label at once, or with null no longer. */
export function assume(ids, label) {
  for (const id of ids) if (known.has(id)) known.get(id).assumed = label;
  changed();
}
