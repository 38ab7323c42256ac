// Upload dropped or chosen files and folders, in batches, with progress.
import { page, request } from "../../core/api.js";
import { byId } from "../../core/dom.js";
import { announce } from "../../core/feedback.js";
import { refresh } from "../../core/morph.js";
import { confirmImport } from "./choices.js";

const BATCH_FILES = 1000;
const BATCH_BYTES = 64 * 2 ** 20;
// The bands of a scene, or a table and the images of its rows, must lie in one source.
const READ_TOGETHER =
  /\.(jp2|tfw|csv|tsv|xls[xm]?|ods)$|(^|[/_.-])(B\d\d?|B8A|band\d\d?|red|green|blue|nir\d*|swir\d+|rededge\d|coastal)(_\d0m|_VCID_\d|_\(Raw\))?\.tiff?$|MTD_MSIL/i;
const MOST_FILES = 50000;

const zone = byId("drop");
const bar = byId("upload-progress");
const note = byId("upload-note");
let busy = false;

/** Every file under a dropped entry, as [path, File]. */
async function filesIn(entry) {
  if (entry.isFile)
    return [[entry.fullPath.slice(1), await new Promise((...settle) => entry.file(...settle))]];
  const reader = entry.createReader();
  const found = [];
  // A directory reader gives its entries a hundred at a time.
  for (
    let entries;
    (entries = await new Promise((...settle) => reader.readEntries(...settle))).length;
  ) {
    found.push(...(await Promise.all(entries.map(filesIn))));
  }
  return found.flat();
}

/** A lone folder is the source, so names start inside it, as when the server reads that folder. */
const inside = (files) => ({
  folder: files[0]?.[0].split("/")[0],
  files: files.map(([path, file]) => [path.slice(path.indexOf("/") + 1), file]),
});

function* batches(files) {
  if (files.length <= MOST_FILES && files.some(([path]) => READ_TOGETHER.test(path)))
    return yield files;
  let batch = [];
  let bytes = 0;
  for (const named of files) {
    if (batch.length >= BATCH_FILES || (batch.length && bytes + named[1].size > BATCH_BYTES)) {
      yield batch;
      [batch, bytes] = [[], 0];
    }
    batch.push(named);
    bytes += named[1].size;
  }
  if (batch.length) yield batch;
}

async function upload(listing) {
  if (busy) return;
  busy = true;
  note.classList.remove("error");
  note.textContent = "Listing the files…";
  let sent = 0;
  try {
    const { files, folder = "" } = await listing;
    Object.assign(bar, { hidden: false, max: files.length || 1, value: 0 });
    const uploads = [];
    for (const batch of batches(files)) {
      note.textContent = `Sent ${sent.toLocaleString()} of ${files.length.toLocaleString()} files. Keep this page open.`;
      const form = new FormData();
      for (const [path, file] of batch) form.append("files", file, path);
      form.append("folder", folder);
      form.append("part", "true");
      uploads.push(...(await request("POST", `${page.api}/uploads`, form)).uploads);
      bar.value = sent += batch.length;
    }
    note.textContent = "Looking at the files…";
    note.textContent =
      sent && (await confirmImport({ uploads }))
        ? `Sent ${sent.toLocaleString()} ${sent === 1 ? "file" : "files"}.`
        : "Nothing was imported.";
  } catch (error) {
    note.classList.add("error");
    note.textContent = `Nothing was imported. ${error.message}`;
  }
  bar.hidden = true;
  busy = false;
}

byId("in-place")?.addEventListener("submit", async (event) => {
  event.preventDefault();
  const form = event.target;
  const error = form.querySelector(".error");
  if (form.ariaBusy === "true") return;
  [form.ariaBusy, error.textContent] = ["true", ""];
  try {
    const path = form.elements.path.value;
    if (await confirmImport({ path })) {
      form.reset();
      await refresh();
      announce(`Started importing ${path}.`);
    }
  } catch (refusal) {
    error.textContent = refusal.message;
  }
  form.ariaBusy = "false";
});

// The whole page takes the drop, so that a near miss does not open the file in the browser.
addEventListener("dragover", (event) => {
  event.preventDefault();
  zone.classList.add("over");
});
addEventListener("dragleave", () => zone.classList.remove("over"));
addEventListener("drop", (event) => {
  event.preventDefault();
  zone.classList.remove("over");
  const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
  const entries = items.map((item) => item.webkitGetAsEntry());
  const lists = items.map((item, at) =>
    entries[at] ? filesIn(entries[at]) : [[item.getAsFile().name, item.getAsFile()]],
  );
  const loneFolder = entries.length === 1 && entries[0]?.isDirectory;
  upload(
    Promise.all(lists).then((found) =>
      loneFolder ? inside(found.flat()) : { files: found.flat() },
    ),
  );
});
addEventListener("beforeunload", (event) => busy && event.preventDefault());

for (const input of zone.querySelectorAll("input[type=file]")) {
  byId(`choose-${input.id}`).addEventListener("click", () => input.click());
  input.addEventListener("change", () => {
    const files = [...input.files].map((file) => [file.webkitRelativePath || file.name, file]);
    upload(input.webkitdirectory ? inside(files) : { files });
    input.value = "";
  });
}
