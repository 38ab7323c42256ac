// Near-copies, a set on each line: keep one and remove the rest, or label them all.
import { page, request } from "../../core/api.js";
import { byId, element } from "../../core/dom.js";
import { announce } from "../../core/feedback.js";
import { latest } from "../../core/latest.js";
import { filterQuery, go, query, setFilter } from "./address.js";
import { picker } from "./classes.js";
import { remove } from "./edits.js";
import { factsOf, recordOf, records, want } from "./records.js";
import { loadIds } from "./results.js";
import { selection } from "./selection.js";
import { makeTile, paintTile } from "./tile.js";
import { number } from "./wording.js";

const SETS = 20;
const SIDE = 160;
const box = byId("copies");
const mayRemove = Boolean(byId("remove"));

/** `ids` are of the samples on show, and `count` is of all sets. Fires "change". */
export const copies = Object.assign(new EventTarget(), { ids: null, count: 0, fault: null });

const cursor = () => query().get("sets") ?? "";
const button = (words, onclick, className = "small") =>
  element("button", { type: "button", className, onclick }, words);

/** Call `act` with all of a set's ids, also those that are not on show. */
const withIds = (set, act) =>
  loadIds(`copies_of=${set.id}`).then(
    (ids) => act([...ids]),
    (refusal) => announce(refusal.message),
  );

function member(set, sample) {
  const tile = makeTile("button", { type: "button", onclick: () => go({ sample: sample.id }) });
  tile.dataset.id = sample.id;
  // Where copies look the same, their names are all there is to choose by.
  const whole = element("p", {}, `${sample.source_name}: ${sample.name}`);
  const keep = () =>
    withIds(set, (ids) =>
      remove(
        ids.filter((id) => id !== sample.id),
        sample.name,
      ),
    );
  return element("li", {}, tile, whole, mayRemove ? button("Keep only this", keep) : "");
}

function setCard(set) {
  const choose = (ids) => {
    selection.clear();
    if (selection.add(ids)) picker.choices.firstElementChild?.focus();
  };
  const showAll = () => (setFilter(`copies_of=${set.id}`), go({ view: null }, { replace: true }));
  return element(
    "li",
    { className: "card" },
    element(
      "div",
      { className: "row" },
      element(
        "h2",
        {},
        `${number(set.size)} ${set.identical ? "identical samples" : "near-copies"}`,
      ),
      button("Label the set…", () => withIds(set, choose)),
      set.size > set.samples.length ? button(`Show all ${number(set.size)}`, showAll) : "",
      element("span", { className: "badge warn", hidden: !set.disagree }, "Labels disagree"),
    ),
    element("ul", { className: "members" }, ...set.samples.map((sample) => member(set, sample))),
  );
}

function paint() {
  if (box.hidden) return;
  for (const tile of box.querySelectorAll(".sample")) paintTile(tile, Number(tile.dataset.id));
  // A set that has just been given one label no longer disagrees.
  for (const badge of box.querySelectorAll(".badge:not([hidden])")) {
    const tiles = [...badge.closest(".card").querySelectorAll(".sample")];
    const labels = new Set(
      tiles.map(({ dataset }) => factsOf(recordOf(Number(dataset.id)))?.label),
    );
    badge.hidden = labels.size === 1 && Boolean([...labels][0]);
  }
}
records.addEventListener("change", paint);
selection.addEventListener("change", paint);

function turnTo(sets) {
  go({ sets });
  box.scrollTop = 0;
}

function show({ items, count, next, fault = null }) {
  if (!items.length && cursor() && !fault) return go({ sets: null }, { replace: true });
  const ids = items.flatMap((set) => set.samples.map(({ id }) => id));
  byId("sets").replaceChildren(...items.map(setCard));
  byId("more-sets").replaceChildren(
    cursor() ? button("First sets", () => turnTo(null)) : "",
    next ? button("Next sets", () => turnTo(next)) : "",
  );
  Object.assign(copies, { ids: fault ? null : ids, count, fault }).dispatchEvent(
    new Event("change"),
  );
  if (!box.hidden) want(ids, SIDE);
  paint();
}

export const loadCopies = latest(
  () =>
    request(
      "GET",
      `${page.api}/copies?${new URLSearchParams({ limit: SETS, cursor: cursor() })}&${filterQuery()}`,
    ),
  show,
  (refusal) => show({ items: [], count: 0, fault: refusal.message }),
);
