// Previews a label import, then sends the same request again to store it.
import { page, request } from "./api.js";
import { byId, element } from "./dom.js";

const number = (value) => value.toLocaleString();
let origin; // the title of what is previewed, and how to send it
let latest = 0;

async function send(preview) {
  const mine = ++latest;
  byId("refusal").textContent = "";
  byId("store").disabled = true;
  Object.assign(byId("note"), { hidden: false, textContent: preview ? "Reading…" : "Storing…" });
  try {
    const found = await origin.send({ preview, overwrite: byId("overwrite").checked });
    if (mine !== latest) return;
    if (preview) show(found);
    else location.reload();
  } catch (refusal) {
    if (mine !== latest) return;
    byId("preview").hidden = true;
    byId("refusal").textContent = refusal.message;
    byId("columns").open ||= refusal.message.includes("column");
  }
  byId("note").hidden = true;
}

function exampleRow(outcome, { name, classes, current, where }) {
  const last = outcome === "conflicting" ? (current ?? "unusable") : where;
  const cells = [name, classes.map((each) => each ?? "unusable").join(", "), last];
  return element("tr", {}, ...cells.map((text) => element("td", { className: "long" }, text)));
}

function show(found) {
  byId("preview-title").textContent = `Preview of ${origin.title}`;
  for (const part of document.querySelectorAll("[data-outcome]")) {
    const { outcome } = part.dataset;
    const [count, examples] = [found.counts[outcome], found.examples[outcome]];
    part.hidden = !count && outcome !== "new";
    part.querySelector("strong").textContent = number(count);
    part.querySelector("tbody").replaceChildren(...examples.map((each) => exampleRow(outcome, each)));
    part.querySelector("p").textContent = count > examples.length ? `And ${number(count - examples.length)} more.` : "";
  }
  const passed = Object.entries(found.passed_over).map(([words, count]) => `${number(count)} ${words}`);
  Object.assign(byId("passed-over"), { hidden: !passed.length, textContent: `Passed over: ${passed.join(", ")}.` });
  byId("class-counts").replaceChildren(
    ...found.classes.map((each) =>
      element("span", { className: "badge clip" }, `${each.class}${each.new ? " (new class)" : ""}: ${number(each.count)}`),
    ),
  );
  byId("overwriting").hidden = !found.counts.conflicting;
  byId("store").disabled = !found.to_store;
  byId("store").textContent = found.to_store
    ? `Store ${number(found.to_store)} label${found.to_store > 1 ? "s" : ""}`
    : "Nothing new to store";
  byId("preview").hidden = false;
}

function start(title, sender) {
  origin = { title, send: sender };
  byId("overwrite").checked = false;
  byId("preview").hidden = true;
  send(true).then(() => byId("preview").focus());
}

byId("from-file").addEventListener("submit", (event) => {
  event.preventDefault();
  const form = new FormData(event.target);
  start(form.get("files").name, (choices) => {
    for (const [name, value] of Object.entries(choices)) form.set(name, value);
    return request("POST", `${page.api}/label-imports`, form);
  });
});
byId("from-file").elements.files.addEventListener("change", ({ target }) => target.value && target.form.requestSubmit());
byId("from-folders").addEventListener("submit", (event) => {
  event.preventDefault();
  start("folder names", (choices) => request("POST", `${page.api}/label-imports/folders`, choices, { timeout: 600000 }));
});
byId("overwrite").addEventListener("change", () => send(true));
byId("store").addEventListener("click", () => send(false));
