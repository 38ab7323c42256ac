// Previews a label import, then sends the same request again to store it.
import { element, page, request } from "./api.js";

const $ = (id) => document.getElementById(id);
const number = (value) => value.toLocaleString("en");
let origin; // the title of what is previewed, and how to send it
let latest = 0;

async function send(preview) {
  const mine = ++latest;
  $("refusal").textContent = "";
  $("store").disabled = true;
  Object.assign($("note"), { hidden: false, textContent: preview ? "Reading…" : "Storing…" });
  try {
    const found = await origin.send({ preview, overwrite: $("overwrite").checked });
    if (mine !== latest) return;
    if (preview) show(found);
    else location.reload();
  } catch (refusal) {
    if (mine !== latest) return;
    $("preview").hidden = true;
    $("refusal").textContent = refusal.message;
    $("columns").open ||= refusal.message.includes("column");
  }
  $("note").hidden = true;
}

function exampleRow(outcome, { name, classes, current, where }) {
  const last = outcome === "conflicting" ? (current ?? "unusable") : where;
  const cells = [name, classes.map((each) => each ?? "unusable").join(", "), last];
  return element("tr", {}, ...cells.map((text) => element("td", { className: "long" }, text)));
}

function show(found) {
  $("preview-title").textContent = `Preview of ${origin.title}`;
  for (const part of document.querySelectorAll("[data-outcome]")) {
    const { outcome } = part.dataset;
    const [count, examples] = [found.counts[outcome], found.examples[outcome]];
    part.hidden = !count && outcome !== "new";
    part.querySelector("strong").textContent = number(count);
    part.querySelector("tbody").replaceChildren(...examples.map((each) => exampleRow(outcome, each)));
    part.querySelector("p").textContent = count > examples.length ? `And ${number(count - examples.length)} more.` : "";
  }
  const passed = Object.entries(found.passed_over).map(([words, count]) => `${number(count)} ${words}`);
  Object.assign($("passed-over"), { hidden: !passed.length, textContent: `Passed over: ${passed.join(", ")}.` });
  $("class-counts").replaceChildren(
    ...found.classes.map((each) =>
      element("span", { className: "badge clip" }, `${each.class}${each.new ? " (new class)" : ""}: ${number(each.count)}`),
    ),
  );
  $("overwriting").hidden = !found.counts.conflicting;
  $("store").disabled = !found.to_store;
  $("store").textContent = found.to_store
    ? `Store ${number(found.to_store)} label${found.to_store > 1 ? "s" : ""}`
    : "Nothing new to store";
  $("preview").hidden = false;
}

function start(title, sender) {
  origin = { title, send: sender };
  $("overwrite").checked = false;
  $("preview").hidden = true;
  send(true).then(() => $("preview").focus());
}

$("from-file").addEventListener("submit", (event) => {
  event.preventDefault();
  const form = new FormData(event.target);
  start(form.get("files").name, (choices) => {
    for (const [name, value] of Object.entries(choices)) form.set(name, value);
    return request("POST", `${page.api}/label-imports`, form);
  });
});
$("from-file").elements.files.addEventListener("change", ({ target }) => target.value && target.form.requestSubmit());
$("from-folders").addEventListener("submit", (event) => {
  event.preventDefault();
  start("folder names", (choices) => request("POST", `${page.api}/label-imports/folders`, choices, { timeout: 600000 }));
});
$("overwrite").addEventListener("change", () => send(true));
$("store").addEventListener("click", () => send(false));
