// Before anything goes in, show what the import understood, and let the user put it right.
import { page, request } from "../../core/api.js";
import { byId, element } from "../../core/dom.js";
import { chosenRoles, showColumns } from "./columns.js";

const dialog = byId("choices");
const form = dialog.querySelector("form");
const fields = form.elements;
const keptFiles = new Map();
let cuts;
let suggested;

const previewOf = (body) =>
  request("POST", `${page.api}/sources/preview`, body, { timeout: 600000 });

/** The report names options as REST does, which means nothing to people on this page. */
const forThePage = (line) =>
  line
    .replaceAll(/ \(`[a-z_]+`\)/g, "")
    .replaceAll(
      /`([a-z_])([a-z_]*)`/g,
      (_, first, rest) => `“${first.toUpperCase()}${rest.replaceAll("_", " ")}”`,
    );

/** Preview a `path` or `uploads`, and import it if the user agrees. Returns whether they did. */
export async function confirmImport(source) {
  let preview = await previewOf(source);
  form.reset();
  keptFiles.clear();
  showColumns(null);
  showCuts({});
  byId("class-choice").hidden = true;
  byId("more-options").open = false;
  for (const offer of form.querySelectorAll("[data-offer]")) offer.hidden = true;

  // Answers may come out of order, and only the one to the latest choices counts.
  let latest;
  async function refresh() {
    const attempt = (latest = choices().then((chosen) => previewOf({ ...source, ...chosen })));
    dialog.ariaBusy = "true";
    const answer = await attempt.catch((error) => ({ question: { reason: error.message } }));
    if (attempt !== latest) return;
    dialog.ariaBusy = "false";
    if (show((preview = answer))) await refresh();
  }
  if (show(preview)) await refresh();
  dialog.showModal();
  (askedField(preview) ?? byId("confirm-import")).focus({ preventScroll: !preview.question });
  form.onchange = refresh;
  return new Promise((resolve) => {
    dialog.onclose = () => resolve(false);
    form.onsubmit = async (event) => {
      if (event.submitter?.value === "cancel") return;
      event.preventDefault();
      if (form.inert) return;
      form.inert = true;
      try {
        if (dialog.ariaBusy === "true" || preview.question) await refresh();
        if (!preview.question) {
          await request("POST", `${page.api}/sources`, { ...source, ...(await choices()) });
          resolve(true);
          dialog.close();
        }
      } catch (refusal) {
        byId("question").textContent = refusal.message;
      }
      form.inert = false;
      askedField(preview)?.focus();
    };
  });
}

const askedField = ({ question }) => fields.namedItem(question?.option ?? "");

/** Returns whether it filled in a choice that the preview has yet to reflect. */
function show(preview) {
  const { report, question, offers = [], field_names: names = [] } = preview;
  byId("question").textContent = question?.reason ?? "";
  if (byId("more-options").contains(askedField(preview))) byId("more-options").open = true;
  const titles = JSON.parse(byId("report").dataset.titles);
  byId("report").replaceChildren(
    ...titles
      .filter(([part]) => report?.[part].length)
      .flatMap(([part, title]) => [
        element("dt", {}, title),
        ...report[part].map((line) => element("dd", {}, forThePage(line))),
      ]),
  );
  for (const offer of form.querySelectorAll("[data-offer]"))
    if (offers.includes(offer.querySelector("input").name)) offer.hidden = false;
  if (names.length && byId("class-choice").hidden) {
    byId("class-choice").hidden = false;
    fields.columns.replaceChildren(
      element("option", { value: "" }, "As its name shows"),
      ...names.map((name) => element("option", { value: name }, name)),
    );
  }
  if (preview.table) showColumns(preview.table);
  return Boolean(preview.cuts?.length && !cuts.length && showCuts(preview));
}

/** Offer the ways to cut that the project allows. Returns whether it suggests another than the preview's. */
function showCuts({ scene, regions, cuts: ways = [] }) {
  cuts = ways;
  byId("tiles").hidden = cuts.length < 2 && !scene;
  for (const radio of fields.cutting) radio.parentElement.hidden = !cuts.includes(radio.value);
  const { name, count, width, height } = scene ?? {};
  const others = count > 1 ? ` It is one of ${count.toLocaleString()} rasters.` : "";
  byId("scene-summary").hidden = !scene;
  byId("scene-summary").textContent = scene
    ? `${name}: ${width.toLocaleString()} × ${height.toLocaleString()} pixels.${others}`
    : "";
  // One whole raster is no pool. Many small ones are tiles already.
  const isLone = count === 1 && cuts.includes("regions");
  const needsTiles = scene?.is_terrain || count === 1;
  fields.cutting.value = suggested = regions || isLone ? "regions" : needsTiles ? "tiles" : "whole";
  fields.tile_size.value = scene?.tile_size ?? "";
  byId("tiles").oninput = () => {
    const way = fields.cutting.value;
    const side = fields.tile_size.valueAsNumber;
    byId("tiling").hidden = byId("tiling").disabled = way !== "tiles";
    byId("ground").hidden = byId("ground").disabled = way === "whole" || !scene;
    fields.region_size.disabled = way !== "regions";
    byId("tile-count").textContent =
      side >= 8
        ? `gives up to ${(Math.ceil(width / side) * Math.ceil(height / side)).toLocaleString()} tiles`
        : "";
  };
  byId("tiles").oninput();
  return fields.cutting.value !== "whole" && !regions;
}

/** The form as the fields of an import. Only those that the user filled in are sent. */
async function choices() {
  const chosen = { columns: chosenRoles() };
  if (fields.cutting.value === "regions") chosen.regions = true;
  else if (fields.cutting.value === "whole" && suggested !== "whole") chosen.regions = false;
  for (const input of form.querySelectorAll("[name]:enabled:not([type=radio])")) {
    const { name, type, value } = input;
    if (!value || (type === "checkbox" && !input.checked)) continue;
    if (name === "columns") chosen.columns = { [value]: "label" };
    else if (type === "file") chosen[name] = await kept(input);
    else if (type === "number") chosen[name] = input.valueAsNumber;
    else if (name === "header") chosen.header = value === "true";
    else chosen[name] = type === "checkbox" || value;
  }
  return chosen;
}

/** Upload a mask or a boundary, once for all previews. */
async function kept({ files }) {
  if (!keptFiles.has(files[0])) {
    const body = new FormData();
    for (const file of files) body.append("files", file);
    body.append("alone", "true");
    keptFiles.set(files[0], (await request("POST", `${page.api}/uploads`, body)).uploads[0]);
  }
  return keptFiles.get(files[0]);
}
