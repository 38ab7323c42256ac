// The filter in the page's address, and the notice that says what it lets through.
import { page, request } from "../../core/api.js";

const address = new URL(location.href);
const notice = document.getElementById("active-filter");
const RECOUNT_MS = 1000;
let [countsLabels, recount] = [false, null];

/** Send it as `filter` with each request for samples. It is empty if there is none. */
export const filter = address.searchParams.get("filter") ?? "";

/** For a labeling page: say how many are left, and follow the labels that its outbox stores. */
export function countDown(outbox) {
  if (!filter) return;
  countsLabels = true;
  outbox.addEventListener("stored", () => (recount ??= setTimeout(show, RECOUNT_MS)));
}

/** What to show when the filter has no more samples to give. */
export function usedUp() {
  const link = notice.querySelector("[data-drop]").cloneNode();
  link.textContent = "Go on with the whole pool";
  return ["No sample in this filter is waiting for a label from you. ", link];
}

async function show() {
  recount = null;
  const [count, words] = notice.firstElementChild.children;
  const found = await request("GET", `${page.api}/facets?${filter}&facet=none`).catch(() => null);
  if (!found) return;
  const [all, left] = [found.count, found.unlabeled].map((each) => each.toLocaleString("en"));
  count.textContent = countsLabels
    ? `Filter: ${left} of ${all} left to label.`
    : `Filter: ${all} of ${found.total.toLocaleString("en")} samples.`;
  words.textContent = found.notices.join(" ") || found.description;
}

if (filter && notice) {
  address.searchParams.delete("filter");
  notice.querySelector("[data-drop]").href = address;
  notice.querySelector("[data-edit]").search = filter;
  notice.querySelector("strong").textContent = "A filter is on.";
  notice.hidden = false;
  show();
}
