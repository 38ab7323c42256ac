// The labeling page: one key gives the sample on screen its verdict and shows the next.
import { page, request } from "../../core/api.js";
import { ClassPicker } from "../../labels/class-picker.js";
import { byId, element, say } from "../../core/dom.js";
import { Glance, REACTION_MS } from "../../labels/glance.js";
import { bindActions, UNDO_KEYS } from "../../core/keys.js";
import { newKey, outbox, send, showStatusIn, waiting } from "../../labels/outbox.js";
import { countDown, filter, usedUp } from "../filters/active.js";
import { showReason, showRecent, showSuggestion } from "./panels.js";
import { prefetchSamples } from "./samples.js";
import { cycleZoom, showImage } from "./stage.js";

const glance = new Glance(byId("stage"), { ms: REACTION_MS });
const { samples: queue, advance } = prefetchSamples(draw);
const picker = new ClassPicker(byId("classes"), (chosen) => decide({ class_id: chosen.id }), say);

// Newest first: { sample, key, classId, skip }.
const verdicts = [];
let project = null;
// The sample in the document.
let drawn = null;

function draw() {
  const [first] = queue.items;
  const sample = first?.image || first?.fault ? first : null;
  if (sample !== drawn) {
    drawn = sample;
    showImage(sample);
    showReason(sample);
    glance.show(sample, sample?.id);
  }
  showSuggestion(sample, picker.byId(sample?.suggestion_id));
  picker.suggest(sample?.suggestion_id);
  const note = sample ? (sample.fault ? [sample.fault, " Skip it for now."] : []) : whyEmpty();
  if (byId("empty").textContent !== note.map((part) => part.textContent ?? part).join(""))
    byId("empty").replaceChildren(...note);
  byId("undo").disabled = !verdicts.length;
}

function whyEmpty() {
  const link = (text, path) => element("a", { href: page.url + path }, text);
  if (queue.state instanceof Error && !queue.items.length)
    return [queue.state.message, " Trying again…"];
  if (queue.items.length || queue.state === "loading" || !project || waiting().length)
    return ["Loading…"];
  if (filter) return usedUp();
  const { samples, labeled, unusable } = project.counts;
  if (project.importing) return ["Reading the first images…"];
  if (!samples) return ["The pool is empty. ", link("Import images", "/import"), " to begin."];
  if (labeled + unusable < samples) return ["The remaining samples are with other annotators."];
  return ["Every sample is labeled. ", link("See what comes next", ""), "."];
}

function decide(answer) {
  const sample = glance.seen;
  if (!sample || (sample.fault && !answer.skip && !answer.unusable)) return;
  const key = newKey();
  send({ sample: sample.id, key, chosen: sample.reason === "chosen", ...answer });
  verdicts.unshift({ sample, key, classId: answer.class_id, skip: answer.skip });
  tally(verdicts[0], 1);
  verdicts.length = Math.min(verdicts.length, 100);
  say("");
  drawn = undefined;
  advance();
  drawRecent();
}

function undo() {
  const verdict = verdicts.shift();
  if (!verdict) return;
  send({ undo: verdict.key, key: newKey() });
  tally(verdict, -1);
  say("Taken back.");
  queue.putFirst(Object.assign(verdict.sample, { reason: verdict.sample.reason ?? "undone" }));
  drawRecent();
}

function drawRecent() {
  const standing = verdicts.filter(
    (verdict, at) => verdicts.findIndex(({ sample }) => sample.id === verdict.sample.id) === at,
  );
  showRecent(standing, picker, ({ sample, classId }) =>
    queue.putFirst({
      ...sample,
      reason: "again",
      scores: null,
      suggestion_id: classId,
      confidence: null,
    }),
  );
}

const ACTIONS = {
  accept: () => picker.byId(drawn?.suggestion_id) && decide({ class_id: drawn.suggestion_id }),
  skip: () => decide({ skip: true }),
  unusable: () => decide({ unusable: true }),
  undo,
  zoom: cycleZoom,
};
const KEYS = {
  Enter: "accept",
  ArrowRight: "skip",
  ArrowDown: "unusable",
  Delete: "unusable",
  ...UNDO_KEYS,
  ArrowLeft: "undo",
  " ": "zoom",
  ArrowUp: "zoom",
};
bindActions(ACTIONS, KEYS, { picker });

function drawCounts() {
  const { samples, labeled, unusable } = project.counts;
  const parts = [`${labeled.toLocaleString()} of ${samples.toLocaleString()} labeled`];
  if (unusable) parts.push(`${unusable.toLocaleString()} unusable`);
  if (project.importing) parts.push("importing…");
  byId("counts").textContent = parts.join(" · ");
}

/** Move the counts by a verdict, until the server's next word. A correction moves nothing. */
function tally({ sample, classId, skip }, step) {
  if (!project || skip || ["again", "chosen"].includes(sample.reason)) return;
  project.counts[classId ? "labeled" : "unusable"] += step;
  drawCounts();
}

let refreshedAt = -Infinity;
async function refreshProject() {
  refreshedAt = performance.now();
  project = await request("GET", page.api).catch(() => project);
  if (!project) return;
  picker.setClasses(project.classes);
  drawCounts();
  draw();
}

async function start() {
  showStatusIn(byId("saved"));
  countDown(outbox);
  const address = new URL(location.href);
  const wanted = Number(address.searchParams.get("sample"));
  if (wanted) {
    queue.putFirst({
      id: wanted,
      image_url: `${page.api}/samples/${wanted}/image`,
      reason: "chosen",
    });
    address.searchParams.delete("sample");
    history.replaceState(null, "", address);
  }
  await refreshProject();
  queue.refill();
  // Counting a large pool costs the server more than a label does, so a busy page counts for itself.
  const pause = () => (project?.importing || !drawn ? 900 : 20000);
  setInterval(
    () => !document.hidden && performance.now() - refreshedAt > pause() && refreshProject(),
    1000,
  );
  const { items } = await request("GET", `${page.api}/labels/recent`).catch(() => ({ items: [] }));
  const known = new Set([
    ...verdicts.map(({ key }) => key),
    ...waiting().map((entry) => entry.undo),
  ]);
  verdicts.push(
    ...items
      .filter(({ key }) => !known.has(key))
      .map(({ key, class_id, ...sample }) => ({ sample, key, classId: class_id })),
  );
  drawRecent();
  draw();
}

start();
