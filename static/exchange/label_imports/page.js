// Previews a label import, then sends the same request again to store what was shown.
import { page, request } from "../../core/api.js";
import { byId, element } from "../../core/dom.js";
import { announce } from "../../core/feedback.js";
import { refresh } from "../../core/morph.js";

const number = (value) => value.toLocaleString();
const labels = (count) => `${number(count)} label${count === 1 ? "" : "s"}`;
let origin; // the title of what is previewed, and how to send it
let latest = 0;
let shown; // the choices and the mark of the preview on the page

// Returns nothing once a later request has taken over.
async function send(choices, note) {
  const mine = ++latest;
  byId("store").disabled = true;
  byId("note").textContent = note;
  const outcome = await origin.send(choices).then(
    (found) => ({ found }),
    (refusal) => ({ refusal }),
  );
  if (mine !== latest) return {};
  byId("note").textContent = "";
  return outcome;
}

function refuse({ message }) {
  byId("preview").hidden = true;
  byId("refusal").textContent = message;
  byId("columns").open ||= /column|option/.test(message);
}

async function preview() {
  const overwrite = byId("overwrite").checked;
  const { found, refusal } = await send({ preview: true, overwrite, previewed: null }, "Reading…");
  if (refusal) refuse(refusal);
  if (!found) return;
  shown = { overwrite, previewed: found.mark };
  show(found);
}

async function store() {
  byId("overwrite").disabled = true;
  const { found, refusal } = await send({ preview: false, ...shown }, "Storing…");
  byId("overwrite").disabled = false;
  if (found) {
    byId("preview").hidden = true;
    // Or choosing the same file again, once it has been edited, would start nothing.
    byId("from-file").elements.files.value = "";
    await refresh();
    announce(`Stored ${labels(found.stored)} from ${origin.title}.`);
  }
  if (!refusal) return;
  refuse(refusal);
  // The project has changed, so show what Store would do now.
  if (refusal.status === 409) preview();
}

function exampleRow(outcome, { name, classes, current, where }) {
  const last = outcome === "conflicting" ? (current ?? "unusable") : where;
  const cells = [name, classes.map((each) => each ?? "unusable").join(", "), last];
  return element("tr", {}, ...cells.map((text) => element("td", { className: "long" }, text)));
}

function show(found) {
  byId("preview-title").textContent = `Preview of ${origin.title}`;
  byId("notes").textContent = found.notes.join(" ");
  for (const part of document.querySelectorAll("[data-outcome]")) {
    const { outcome } = part.dataset;
    const [count, examples] = [found.counts[outcome], found.examples[outcome]];
    part.hidden = !count && outcome !== "new";
    part.querySelector("strong").textContent = number(count);
    part
      .querySelector("tbody")
      .replaceChildren(...examples.map((each) => exampleRow(outcome, each)));
    part.querySelector("p").textContent =
      count > examples.length ? `And ${number(count - examples.length)} more.` : "";
  }
  const passed = Object.entries(found.passed_over).map(
    ([words, count]) => `${number(count)} ${words}`,
  );
  Object.assign(byId("passed-over"), {
    hidden: !passed.length,
    textContent: `Passed over: ${passed.join(", ")}.`,
  });
  byId("class-counts").replaceChildren(
    ...found.classes.map((each) =>
      element(
        "span",
        { className: "badge clip" },
        `${each.class}${each.new ? " (new class)" : ""}: ${number(each.count)}`,
      ),
    ),
  );
  byId("overwriting").hidden = !found.counts.conflicting;
  byId("store").disabled = !found.to_store;
  byId("store").textContent = found.to_store
    ? `Store ${labels(found.to_store)}`
    : "Nothing new to store";
  byId("preview").hidden = false;
}

function start(title, sender) {
  origin = { title, send: sender };
  byId("overwrite").checked = false;
  byId("preview").hidden = true;
  byId("refusal").textContent = "";
  preview().then(() => byId("preview").focus());
}

byId("from-file").addEventListener("submit", (event) => {
  event.preventDefault();
  const form = new FormData(event.target);
  const names = form.getAll("files").map((file) => file.name);
  start(names.find((name) => /\.shp$/i.test(name)) ?? names[0], (choices) => {
    for (const [name, value] of Object.entries(choices)) form.set(name, value ?? "");
    return request("POST", `${page.api}/label-imports`, form);
  });
});
byId("from-file").elements.files.addEventListener(
  "change",
  ({ target }) => target.value && target.form.requestSubmit(),
);
byId("from-folders").addEventListener("submit", (event) => {
  event.preventDefault();
  start("folder names", (choices) =>
    request("POST", `${page.api}/label-imports/folders`, choices, { timeout: 600000 }),
  );
});
byId("overwrite").addEventListener("change", preview);
byId("store").addEventListener("click", store);
