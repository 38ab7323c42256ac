// One sample among many: its thumbnail, its label or prediction, and its name.
import { element } from "../../core/dom.js";
import { cellList } from "../viewer/cells.js";
import { picker } from "./classes.js";
import { factsOf, OF_ROWS, recordOf } from "./records.js";
import { selection } from "./selection.js";
import { shortName, verdict } from "./wording.js";

// More cells than this never fit on a row's line.
const MOST_CELLS = 48;
// What each tile shows, so that it is drawn again only when that changes.
const drawn = new WeakMap();

export const makeTile = (tag, properties) =>
  element(
    tag,
    { className: OF_ROWS ? "sample of-row" : "sample", ...properties },
    element("span", { className: "picture" }),
    element("span", { className: "caption" }),
    element("span", { className: "tick", ariaHidden: true }),
  );

function captionOf(facts, row) {
  if (facts === undefined) return [element("span", { className: "hidden-text" }, "Loading")];
  if (facts === null) return [element("span", { className: "muted" }, "Removed")];
  const name = OF_ROWS ? `Row ${facts.name}` : shortName(facts.name);
  return [
    verdict(facts),
    element("span", { className: "name clip" }, name),
    ...(row ? [cellList(row.cells.slice(0, MOST_CELLS))] : []),
  ];
}

export function paintTile(tile, id) {
  const [picture, caption] = tile.children;
  const record = recordOf(id);
  const [facts, image, row] = [factsOf(record), record?.image, record?.row];
  tile.dataset.id = id;
  tile.classList.toggle("selected", selection.ids.has(id));
  if (!image) picture.replaceChildren(image === null ? "Cannot be shown" : "");
  else if (picture.firstChild !== image) picture.replaceChildren(image);
  const state = [id, record?.facts, record?.assumed, row, picker.classes];
  if (drawn.get(tile)?.every((part, at) => part === state[at])) return;
  drawn.set(tile, state);
  tile.title = facts ? `${facts.source_name}: ${facts.name}` : "";
  caption.replaceChildren(...captionOf(facts, row));
}
