// A table's row as text: its id and its cells.
import { page, request } from "../../core/api.js";
import { element } from "../../core/dom.js";

/** `{ name, cells }` by sample id, for those of the samples that are rows. */
export const loadRows = (ids) =>
  request("GET", `${page.api}/cells?${new URLSearchParams(ids.map((id) => ["sample", id]))}`);

/** A list of `[title, value]` pairs. */
export const cellList = (cells) =>
  element(
    "dl",
    { className: "cells" },
    ...cells.map(([title, value]) =>
      element("div", {}, element("dt", {}, title), element("dd", {}, value === "" ? "–" : value)),
    ),
  );

/** What stands beside a row that is shown large; nothing for a sample of another kind. */
export async function rowPanel(id) {
  const row = (await loadRows([id]))[id];
  if (!row) return "";
  return element(
    "section",
    { className: "row-cells small", tabIndex: 0, ariaLabel: "The row's cells" },
    element("h2", { className: "clip" }, `Row ${row.name}`),
    cellList(row.cells),
  );
}

let display;

/** A sample's large picture, and if it is a row, its cells with it. Without an answer, the picture. */
export async function withCells(picture, id) {
  try {
    display ??= await request("GET", `${page.api}/display`);
    const panel = display.rows && (await rowPanel(id));
    return panel ? element("div", { className: "row-view" }, picture, panel) : picture;
  } catch {
    return picture;
  }
}
