// The parts of the filter that are in use, each a chip that takes it away.
import { byId, element } from "../../core/dom.js";
import { imageUrl } from "../grid/thumbnails.js";
import { filterQuery, go, query, setFilter, toggle } from "./address.js";
import { rangeInWords } from "./range-facet.js";

const WITHOUT_FACET = {
  name: (text) => `Name has “${text}”`,
  area: () => "Lasso",
  missing: (field) => `${field}: no value`,
  copies_of: () => "One set of near-copies",
  samples: () => "Chosen samples",
};

function inWords(key, value, facets) {
  if (Object.hasOwn(WITHOUT_FACET, key)) return WITHOUT_FACET[key](value);
  const facet = facets.find((each) => each.key === key);
  const title = facet?.title ?? key.replace(/^(field|range)\./, "");
  if (facet?.kind === "range") return `${title}: ${rangeInWords(value, facet.unit)}`;
  return `${title}: ${facet?.values.find((each) => each.value === value)?.title ?? value}`;
}

function chip(words, drop, picture = "") {
  const onclick = () => (drop(), byId("samples").focus());
  return element(
    "button",
    { type: "button", className: "chip active", ariaLabel: `Drop the filter ${words}`, onclick },
    picture,
    element("span", { className: "clip" }, words),
    "×",
  );
}

export function showChips(facets) {
  const parts = [...new URLSearchParams(filterQuery())].filter(([key]) => key !== "layout");
  const chips = parts.map(([key, value]) =>
    chip(inWords(key, value, facets), () =>
      key === "area" ? go({ area: null, layout: null }) : toggle(key, value),
    ),
  );
  if (parts.length > 1)
    chips.push(
      element(
        "button",
        { type: "button", className: "quiet small", onclick: () => setFilter("") },
        "Clear all",
      ),
    );
  if (query().get("like")) {
    const picture = element("img", { src: imageUrl(Number(query().get("like")), 64), alt: "" });
    chips.push(chip("Most like this first", () => go({ like: null, sort: null }), picture));
  }
  const names = (each) =>
    [...each]
      .map(({ textContent, firstElementChild }) => textContent + firstElementChild?.src)
      .join();
  // Left alone if they say the same, so that one with the focus keeps it.
  if (names(chips) !== names(byId("chips").children)) byId("chips").replaceChildren(...chips);
  byId("filters-in-use").textContent = parts.length || "";
}
