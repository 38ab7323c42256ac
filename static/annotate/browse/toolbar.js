// Above the samples: the search by name, the order, the two views, and where the filter can be sent.
import { page } from "../../core/api.js";
import { byId, element } from "../../core/dom.js";
import { DEFAULT_SORT, filterQuery, go, query, sortKey } from "./address.js";

const TYPING_MS = 250;
const [name, sort] = [byId("name"), byId("sort")];
let [typing, sorts] = [null, [{ key: "name", title: "Name" }]];

name.addEventListener("input", () => {
  clearTimeout(typing);
  typing = setTimeout(() => {
    typing = null;
    // Back leaves the search in one step, not letter by letter.
    go({ name: name.value }, { replace: query().has("name") && name.value !== "" });
  }, TYPING_MS);
});
sort.addEventListener("change", () =>
  go({ sort: sort.value === DEFAULT_SORT ? null : sort.value, like: null }),
);
byId("reverse").addEventListener("click", () =>
  go({ order: query().get("order") === "desc" ? null : "desc" }),
);
for (const button of document.querySelectorAll("[data-view]"))
  button.addEventListener("click", () => go({ view: button.dataset.view, sets: null }));

function showSorts() {
  const chosen = sortKey();
  // Likeness is to a sample, so it is chosen on one.
  const listed = sorts.filter(({ key }) => key !== "like");
  if (!listed.some(({ key }) => key === chosen))
    listed.push({ key: chosen, title: chosen === "like" ? "Likeness" : chosen });
  if (listed.map(({ title }) => title).join("") !== sort.textContent)
    sort.replaceChildren(
      ...listed.map(({ key, title }) => element("option", { value: key }, title)),
    );
  sort.value = chosen;
}

/** `summary` is the newest answer of `facets`, if there is one. */
export function showToolbar(summary) {
  const [now, filter] = [query(), filterQuery()];
  sorts = summary?.sorts ?? sorts;
  showSorts();
  if (!typing) name.value = now.get("name") ?? "";
  byId("reverse").ariaPressed = now.get("order") === "desc";
  for (const button of document.querySelectorAll("[data-view]"))
    button.ariaPressed = button.dataset.view === (now.get("view") ?? "");
  for (const link of document.querySelectorAll("[data-feeds]"))
    link.href = `${page.url}/${link.dataset.feeds}${filter && `?${new URLSearchParams({ filter })}`}`;
  for (const id of ["sort", "reverse", "size"]) byId(id).disabled = now.get("view") === "copies";
  byId("widen").search = now;
}
