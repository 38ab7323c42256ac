// The panel of filters. Each value comes with the number of samples that choosing it gives.
import { byId, element } from "../../core/dom.js";
import { query } from "./address.js";
import { RangeFacet } from "./range-facet.js";
import { ValuesFacet } from "./values-facet.js";

// The others start closed, unless they are in use.
const OPEN = 6;
const panel = byId("facets");
// By key. A facet is updated in place, which keeps the focus and what is being typed.
const shown = new Map();

function make(facet, at) {
  const control = facet.kind === "range" ? new RangeFacet(facet) : new ValuesFacet(facet);
  const open = at < OPEN || query().has(facet.key);
  const summary = element("summary", { className: "clip" }, facet.title);
  return { control, box: element("details", { className: "facet", open }, summary, control.root) };
}

export function showFacets(facets) {
  for (const [key, { box }] of shown) {
    if (facets.some((facet) => facet.key === key)) continue;
    box.remove();
    shown.delete(key);
  }
  facets.forEach((facet, at) => {
    if (!shown.has(facet.key)) {
      shown.set(facet.key, make(facet, at));
      panel.insertBefore(shown.get(facet.key).box, panel.children[at] ?? null);
    }
    shown.get(facet.key).control.update(facet);
  });
}
