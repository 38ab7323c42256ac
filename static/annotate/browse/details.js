// What stands beside a sample in the large view: its label, facts, history and look-alikes.
import { page } from "../../core/api.js";
import { byId, element } from "../../core/dom.js";
import { imageUrl } from "../grid/thumbnails.js";
import { cellList } from "../viewer/cells.js";
import { go } from "./address.js";
import { OF_ROWS } from "./records.js";
import { className, shortName, sure, verdict } from "./wording.js";

const when = (seconds) =>
  new Date(1000 * seconds).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
const line = (...parts) => element("span", { className: "says" }, ...parts);

function factsOf(sample) {
  const { label, unusable, disputed, prediction, confidence, annotator, group, fields } = sample;
  const judged = label || unusable || disputed;
  return [
    ["Label", judged ? verdict(sample) : "None yet"],
    ["Labeled by", judged && annotator],
    ["Prediction", prediction ? line(...className(prediction), sure(confidence)) : "None yet"],
    ["Source", sample.source_name],
    ["Group", group],
    ...Object.entries(fields).map(([name, value]) => [name, String(value)]),
  ].filter(([, value]) => value);
}

function eventLine(event) {
  const what = { label: event.class, unusable: "Unusable", skip: "Skipped" }[event.kind];
  return element(
    "li",
    {},
    element(event.undone ? "del" : "strong", {}, what),
    element(
      "span",
      { className: "muted" },
      ` ${event.undone ? "(undone) " : ""}by ${event.user}, ${when(event.created_at)}${event.how === "single" ? "" : ` (${event.how})`}`,
    ),
  );
}

function lookAlike(sample) {
  const onclick = () => (go({ sample: sample.id }), byId("large").focus());
  return element(
    "li",
    {},
    element(
      "button",
      { type: "button", title: sample.name, onclick },
      element("img", {
        className: "thumbnail",
        src: imageUrl(sample.id, 128),
        alt: shortName(sample.name),
      }),
      verdict(sample),
    ),
  );
}

// What each list shows, so that a refresh leaves alone one that has not changed.
const listed = {};

function showList(id, items, make) {
  byId(id).parentElement.hidden = !items?.length;
  if (listed[id] === (listed[id] = JSON.stringify(items))) return;
  byId(id).replaceChildren(...(items ?? []).map(make));
}

/** With null, nothing. */
export function showDetails(sample) {
  byId("large-name").textContent = byId("large-name").title = sample
    ? `${OF_ROWS ? "Row " : ""}${sample.name}`
    : "Sample";
  byId("details").classList.toggle("blank", !sample);
  if (!sample) return;
  byId("facts").replaceChildren(cellList(factsOf(sample)));
  showList("history", sample.history?.filter(({ kind }) => kind !== "undo").reverse(), eventLine);
  showList("same", sample.same, lookAlike);
  showList("alike", sample.similar, lookAlike);
  byId("hunt").href = `${page.url}/grid?like=${sample.id}`;
}
