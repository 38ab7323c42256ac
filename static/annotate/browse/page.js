// The pool browser: whenever the address or the pool changes, bring each part up to date.
import { page, request } from "../../core/api.js";
import { byId } from "../../core/dom.js";
import { latest } from "../../core/latest.js";
import { showStatusIn } from "../../labels/outbox.js";
import { filterPlot, pointOut, startPlot } from "../explore/plot.js";
import "./actions.js";
import { address, filterQuery, orderQuery, query, setFilter } from "./address.js";
import { showChips } from "./chips.js";
import { picker } from "./classes.js";
import { copies, loadCopies } from "./copies.js";
import { edits } from "./edits.js";
import { showFacets } from "./facets.js";
import { openId, reloadLargeView, setOrder, showLargeView } from "./large-view.js";
import { reloadFacts } from "./records.js";
import { isLoading, loadResults, results, setCursor } from "./results.js";
import { selection } from "./selection.js";
import { showToolbar } from "./toolbar.js";
import { counted, number } from "./wording.js";

// Colleagues label, imports go on and the model retrains.
const REFRESH_MS = 10000;

// The newest answer of `facets`, and the parts of the address that the page last followed.
let [summary, followed] = [null, {}];
let [trouble, plotIsStale] = [null, false];
const ofCopies = () => query().get("view") === "copies";

function showCount() {
  const { ids, fault } = ofCopies() ? copies : results;
  const [none, current] = [Boolean(fault) || ids?.length === 0, summary?.asked === filterQuery()];
  byId("samples").hidden = ofCopies() || none;
  byId("copies").hidden = !ofCopies() || none;
  byId("fault").textContent = fault ?? "";
  byId("notices").textContent = fault
    ? ""
    : (trouble ?? (current ? summary.notices.join(" ") : ""));
  byId("notices").hidden = !byId("notices").textContent;
  const why = fault ? "fault" : summary?.total === 0 ? "pool" : ofCopies() ? "copies" : "filter";
  for (const part of document.querySelectorAll("[data-none]"))
    part.hidden = !none || part.dataset.none !== why;
  const all = summary && ids && summary.total > ids.length && filterQuery();
  byId("count").textContent = !ids
    ? ""
    : ofCopies()
      ? counted(copies.count, "set")
      : `${all ? `${number(ids.length)} of ${counted(summary.total, "sample")}` : counted(ids.length, "sample")}`;
  byId("update").hidden =
    ofCopies() || !ids || !current || isLoading() || summary.count === ids.length;
  byId("update").textContent = `Now ${number(summary?.count ?? 0)}: update`;
  byId("show-results").textContent = `Show ${counted(summary?.count ?? 0, "sample")}`;
  if (ids) setOrder(ids);
}

function refreshPlot() {
  // Behind the large view it can wait.
  if (!plotIsStale || openId()) return;
  plotIsStale = false;
  filterPlot({ afresh: true });
}

const loadSummary = latest(
  (filter) => request("GET", `${page.api}/facets?${filter}`),
  (answer, asked) => {
    const before = summary;
    trouble = null;
    summary = { ...answer, asked };
    plotIsStale ||= before?.asked === asked && JSON.stringify(before) !== JSON.stringify(summary);
    refreshPlot();
    // A class may have been renamed since the link was made.
    setFilter(answer.filter, { replace: true });
    showFacets(answer.facets);
    showChips(answer.facets);
    showToolbar(answer);
    showCount();
    // Nothing on show can move, so there is no need to ask.
    if (!ofCopies() && results.ids?.length === 0 && answer.count) loadResults();
  },
  (refusal) => {
    trouble = `${refusal.message} What you see may be out of date.`;
    showCount();
  },
);

function follow() {
  const before = followed;
  followed = {
    filter: filterQuery(),
    order: orderQuery(),
    view: `${ofCopies()} ${query().get("sets")}`,
    sample: openId(),
  };
  const changed = (...parts) => parts.some((part) => before[part] !== followed[part]);
  if (changed("filter", "view")) selection.clear();
  if (changed("filter", "order", "view")) (ofCopies() ? loadCopies : loadResults)();
  if (changed("filter")) {
    loadSummary(followed.filter);
    filterPlot();
  }
  if (changed("sample")) showLargeView();
  showToolbar();
  showChips(summary?.facets ?? []);
  showCount();
  if (!before.sample || followed.sample) return;
  refreshPlot();
  const place =
    ofCopies() || changed("filter", "order") ? -1 : (results.ids?.indexOf(before.sample) ?? -1);
  if (place >= 0) setCursor(place);
  else byId(ofCopies() ? "copies" : "samples").focus();
}

const loadClasses = () => picker.load().catch(() => {});

/** Everything but the list of results, which would move under the pointer. */
async function refresh() {
  await loadClasses();
  loadSummary(filterQuery());
  reloadFacts();
  reloadLargeView();
  if ((ofCopies() ? copies : results).fault) reloadList();
}

const reloadList = () => (ofCopies() ? loadCopies() : loadResults({ stay: true }));

address.addEventListener("change", follow);
results.addEventListener("change", showCount);
copies.addEventListener("change", showCount);
edits.addEventListener("labels", refresh);
edits.addEventListener("pool", () => (selection.clear(), reloadList(), refresh()));
byId("update").addEventListener("click", () => (selection.clear(), reloadList(), startPlot()));
byId("samples").addEventListener("pointerover", ({ target }) =>
  pointOut(Number(target.closest(".sample")?.dataset.id)),
);
byId("samples").addEventListener("pointerleave", () => pointOut(null));
for (const button of document.querySelectorAll("[data-clears]"))
  button.addEventListener("click", () => setFilter(""));
setInterval(() => document.hidden || refresh(), REFRESH_MS);
document.addEventListener("visibilitychange", () => document.hidden || refresh());
addEventListener("pageshow", (event) => event.persisted && refresh());

showStatusIn(byId("saved"));
await loadClasses();
follow();
startPlot();
