// The page's state is its address, so Back, a reload and a second tab all show the same.

// Keys that the filter has no use for. The last two come with links from before endless scrolling.
const OWN = ["sample", "view", "sets", "cursor", "limit"];
const ORDER = ["sort", "order", "like"];

/** Fires "change". */
export const address = new EventTarget();
const changed = () => address.dispatchEvent(new Event("change"));
addEventListener("popstate", changed);

export const query = () => new URLSearchParams(location.search);

/** In one spelling, so that equal queries are equal strings. */
const spelled = (pairs) => String(new URLSearchParams(pairs.filter(([, value]) => value).sort()));
const isFilter = ([key]) => !OWN.includes(key) && !ORDER.includes(key);

export const filterQuery = () => spelled([...query()].filter(isFilter));

export const DEFAULT_SORT = document.getElementById("browser").dataset.sort;
export const sortKey = () => (query().get("like") ? "like" : query().get("sort") || DEFAULT_SORT);
export const orderQuery = () =>
  spelled(ORDER.map((key) => [key, key === "sort" ? sortKey() : query().get(key)]));

function visit(next, replace) {
  if (spelled([...next]) === spelled([...query()])) return;
  const search = String(next).replaceAll("%2C", ",");
  history[replace ? "replaceState" : "pushState"](
    null,
    "",
    search ? `?${search}` : location.pathname,
  );
  changed();
}

/** Give each key of `changes` a value, a list of values, or with null none. */
export function go(changes, { replace = false } = {}) {
  const next = query();
  if (Object.entries(changes).some(isFilter)) next.delete("sets");
  for (const [key, values] of Object.entries(changes)) {
    next.delete(key);
    for (const value of [values].flat()) if (value) next.append(key, value);
  }
  visit(next, replace);
}

/** Add a value to those of a key, or take it away. */
export function toggle(key, value) {
  const values = query().getAll(key);
  go({ [key]: values.includes(value) ? values.filter((v) => v !== value) : [...values, value] });
}

/** Put `filter`, a query string, in place of the whole filter. */
export function setFilter(filter, { replace = false } = {}) {
  const others = [...query()].filter((pair) => !isFilter(pair) && (replace || pair[0] !== "sets"));
  visit(new URLSearchParams([...new URLSearchParams(filter), ...others]), replace);
}

export const sortByLikeness = (id) =>
  go({ like: id, sort: null, order: null, sample: null, view: null, sets: null });
