// The Map page: choose or draw, give a class, and watch the model redraw the rest.
import { learnDisplay, viewQuery, views } from "../../annotate/queue/views.js";
import { page, request } from "../../core/api.js";
import { byId, say } from "../../core/dom.js";
import { ARROW_KEYS, ARROWS, bindActions, UNDO_KEYS } from "../../core/keys.js";
import { ClassPicker } from "../../labels/class-picker.js";
import { flush, outbox, showStatusIn } from "../../labels/outbox.js";
import { ClassMap, CORRECTED, LABELED, PREDICTED, UNUSABLE } from "./class-map.js";
import { Edits } from "./edits.js";
import { showImagery } from "./imagery.js";
import { Overlay } from "./overlay.js";
import { Pen } from "./pen.js";
import { poll } from "./poll.js";
import { ERASER, NOUN, Tools } from "./tools.js";
import { bounds, coordinates, inScene, map, scale, scene, toLatLng, toPoint } from "./view.js";

// Space held for longer than this many milliseconds is a glance, and flips back when let go.
const GLANCE = 350;
// How wide a sample is shown, in screen pixels, after a jump to it.
const LEGIBLE = 24;

const classMap = new ClassMap();
const overlay = new Overlay(classMap).addTo(map);
const picker = new ClassPicker(byId("classes"), pick, say);
const edits = new Edits(classMap, picker);
const tools = new Tools(changeTool);
const pen = new Pen(beginShape, endShape);
const visited = new Set();
let summary = null;
// Points of the scene, as [x, y].
let [chosen, pointed] = [null, null];

const chosenPixel = () => (chosen && tools.tool === "choose" && classMap.at(chosen)) || {};

function describe({ sample, classId, confidence, source }) {
  if (!sample) return "Left out: empty, cloudy or outside the boundary";
  if (classId === UNUSABLE) return "Marked unusable";
  const name = picker.byId(classId)?.name;
  if (!name) return "No class yet";
  if (source === PREDICTED) return `Predicted ${name}, ${Math.round(confidence / 2.55)}% sure`;
  return source === LABELED ? `Labeled ${name}` : `Corrected to ${name}`;
}

function write(id, text) {
  // A status is read aloud whenever it is set.
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

function showPointed() {
  const point = pointed ?? chosen;
  const pixel = point && classMap.at(point);
  write("pointed", pixel ? `${describe(pixel)} · ${coordinates(point)}` : "");
}

function showChosen() {
  const [pixel, isChoosing] = [chosenPixel(), tools.tool === "choose"];
  const image = byId("preview").querySelector("img");
  const address = `${page.api}/samples/${pixel.sample}/image?${viewQuery()}`;
  if (pixel.sample && image.getAttribute("src") !== address) image.src = address;
  image.hidden = byId("unusable").disabled = !pixel.sample;
  byId("erase").disabled = isChoosing && !pixel.source;
  byId("undo").disabled = !edits.canUndo;
  picker.suggest(isChoosing ? pixel.classId : tools.ink?.id);
  const verdict = "sample" in pixel ? describe(pixel) : `Click a ${NOUN}, then its class.`;
  if (classMap.samples) write("verdict", isChoosing ? verdict : tools.advice);
}

function showSummary() {
  const { samples, labeled, corrections, published, least_sure: unsure } = summary;
  const counts = [
    `${labeled.toLocaleString()} of ${samples.toLocaleString()} ${NOUN}s labeled`,
    corrections && `${corrections.toLocaleString()} correction${corrections > 1 ? "s" : ""}`,
    !unsure.length && labeled < samples && "label a few to get predictions",
  ];
  write("counts", counts.filter(Boolean).join(" · "));
  byId("published").hidden = !published;
  byId("published").firstElementChild.textContent = published;
  byId("unsure").disabled = !unsure.length;
}

function draw() {
  edits.show();
  overlay.show({
    mode: byId("overlay").value,
    classes: picker.classes,
    opacity: Number(byId("opacity").value),
    outlines: byId("outlines").checked,
    chosen: chosenPixel().sample,
  });
  byId("ramp").hidden = byId("overlay").value !== "uncertainty";
  tools.show();
  showChosen();
  showPointed();
}

function reveal(point) {
  if (!map.getBounds().pad(-0.05).contains(toLatLng(point)))
    map.panTo(toLatLng(point), { animate: false });
}

function choose(point) {
  if (!inScene(point)) return;
  [chosen, pointed] = [point, null];
  say("");
  draw();
}

function pick(ink) {
  if (tools.tool === "choose") return decide({ class_id: ink.id });
  tools.ink = ink;
  say("");
  draw();
}

function decide(answer) {
  const { sample, source } = chosenPixel();
  if (!sample) return say(`Choose a ${NOUN} first.`);
  edits.label(sample, answer, chosen);
  say(source === CORRECTED ? `The ${NOUN} is labeled, but the correction on it still wins.` : "");
  draw();
}

function changeTool() {
  if (pen.tool !== tools.tool) pen.tool = tools.tool;
  draw();
}

function beginShape() {
  say(tools.ink ? "" : "Choose a class first: press its key, or click it.");
  return tools.ink && { radius: tools.radius, color: tools.ink.color };
}

function endShape(shape) {
  // Between pixels, a narrow brush would paint more or fewer of them than its width.
  const onGrid = (pixel) => Math.round(pixel - shape.radius) + shape.radius;
  if (shape.radius) shape.points = shape.points.map((point) => point.map(onGrid));
  const answer = tools.ink === ERASER ? { clear: true } : { class_id: tools.ink.id };
  edits.draw({ ...shape, target: tools.target, ...answer });
  draw();
}

/** To the next sample that way, or with a drawing tool, across the map. */
function move({ key, shiftKey }) {
  const way = ARROWS[key];
  if (tools.tool !== "choose")
    return map.panBy(
      way.map((sign) => sign * (shiftKey ? 200 : 20)),
      { animate: false },
    );
  if (!chosen) return choose(toPoint(map.getCenter()));
  const [start, sample] = [chosen, chosenPixel().sample];
  const ahead = (length) => start.map((pixel, axis) => pixel + way[axis] * length);
  let length = (shiftKey ? 10 : 1) * scene.tile_size;
  if (scene.region_size && sample && !shiftKey) {
    const sampleAt = (length) => classMap.at(ahead(length))?.sample;
    let [near, far] = [1, 1];
    while (sampleAt(near) === sample) near++;
    for (far = near; sampleAt(near) && sampleAt(far + 1) === sampleAt(near);) far++;
    // From its middle, the next step has the best chance of keeping to the line.
    if (sampleAt(near)) length = Math.round((near + far) / 2);
  }
  const [x, y] = ahead(length);
  choose([Math.max(0, Math.min(x, scene.width - 1)), Math.max(0, Math.min(y, scene.height - 1))]);
  reveal(chosen);
}

/** What is chosen keeps its place on the screen. */
function zoomBy(levels) {
  const isInView = chosenPixel().sample && map.getBounds().contains(toLatLng(chosen));
  map.setZoomAround(isInView ? toLatLng(chosen) : map.getCenter(), map.getZoom() + levels);
}

let flippedAt = null;
function flip() {
  byId("flip").ariaPressed = byId("map").classList.toggle("bare");
}

const ACTIONS = {
  move,
  undo() {
    if (pen.isDrawing) return pen.stepBack();
    if (!edits.canUndo) return;
    const { point, isDrawing } = edits.undo();
    if (!isDrawing) chosen = point;
    if (inScene(point) && !map.getBounds().contains(toLatLng(point))) reveal(point);
    draw();
  },
  unusable: () => decide({ unusable: true }),
  erase() {
    if (tools.tool !== "choose") return pick(ERASER);
    const { source } = chosenPixel();
    if (!source) return say("Choose something that is labeled or corrected first.");
    const target = source === CORRECTED ? "pixels" : "samples";
    edits.draw({ points: [classMap.shownAt(chosen)], radius: 0, target, clear: true });
    draw();
  },
  unsure() {
    const left = summary?.least_sure.filter((point) => !visited.has(point.join())) ?? [];
    if (!left.length) visited.clear();
    const point = left[0] ?? summary?.least_sure[0];
    if (!point) return;
    visited.add(point.join());
    tools.set("tool", "choose");
    if (scene.tile_size * scale() < LEGIBLE / 2)
      map.setView(toLatLng(point), Math.log2(LEGIBLE / scene.tile_size), { animate: false });
    reveal(point);
    choose(point);
  },
  accept() {
    const { classId, source } = chosenPixel();
    if (pen.isDrawing) pen.finish();
    else if (classId > 0 && source === PREDICTED) decide({ class_id: classId });
  },
  mark() {
    if (tools.tool === "choose") return;
    pen.corner(toPoint(map.getCenter()));
    if (tools.tool === "brush") pen.finish();
  },
  escape: () => (pen.isDrawing ? pen.cancel() : tools.set("tool", "choose")),
  flip({ type, timeStamp }) {
    flip();
    if (type === "keydown") flippedAt = timeStamp;
  },
  whole: () => map.fitBounds(bounds),
  closer: () => zoomBy(1),
  farther: () => zoomBy(-1),
  nextScene({ key }) {
    const option = byId("scene")?.options[byId("scene").selectedIndex + (key === ">" ? 1 : -1)];
    if (option) location.assign(`?scene=${option.value}`);
  },
  nextTool: () => tools.next("tool"),
  nextTarget() {
    if (tools.tool === "choose") tools.set("tool", "brush");
    tools.next("target");
  },
  narrower: () => tools.widen(-1),
  wider: () => tools.widen(1),
  toggleOutlines: () => byId("outlines").click(),
  nextOverlay() {
    byId("overlay").selectedIndex = (byId("overlay").selectedIndex + 1) % byId("overlay").length;
    byId("overlay").dispatchEvent(new Event("change", { bubbles: true }));
  },
};
const KEYS = {
  Enter: "accept",
  "Shift+Enter": "mark",
  Escape: "escape",
  Delete: "unusable",
  "Shift+Delete": "erase",
  "Shift+Backspace": "erase",
  ".": "unsure",
  ",": "nextOverlay",
  ";": "nextTool",
  "'": "nextTarget",
  "[": "narrower",
  "]": "wider",
  "\\": "toggleOutlines",
  " ": "flip",
  "<": "nextScene",
  ">": "nextScene",
  Home: "whole",
  "+": "closer",
  "=": "closer",
  "-": "farther",
  ...UNDO_KEYS,
  ...ARROW_KEYS,
};
bindActions(ACTIONS, KEYS, { picker, repeating: ["move", "narrower", "wider"] });
addEventListener("keyup", ({ key, timeStamp }) => {
  if (key !== " ") return;
  if (flippedAt !== null && timeStamp - flippedAt > GLANCE) flip();
  flippedAt = null;
});

map.on("click", ({ latlng }) => {
  if (tools.tool === "choose") choose(classMap.shownAt(toPoint(latlng)));
});
map.on("mousemove mouseout", ({ type, latlng }) => {
  pointed = type === "mouseout" ? null : toPoint(latlng);
  showPointed();
});
views.addEventListener("change", showChosen);
byId("scene")?.addEventListener("change", ({ target }) =>
  location.assign(`?scene=${target.value}`),
);
for (const name of ["input", "change"]) byId("look").addEventListener(name, draw);
// After a choice by mouse, the keys must go back to labeling.
let byPointer = false;
for (const bar of [byId("tools"), byId("look")]) {
  for (const name of ["pointerdown", "keydown"])
    bar.addEventListener(name, () => (byPointer = name === "pointerdown"));
  for (const name of ["change", "click"])
    bar.addEventListener(name, ({ target }) => {
      if (byPointer && (name === "change" || target.matches("input"))) byId("map").focus();
    });
}
showStatusIn(byId("saved"));

// The two are polled apart, so that counting a large scene never holds up its redrawing.
const news = poll(async () => {
  await learnDisplay();
  showImagery();
  if (!picker.drawn) await picker.load();
  const arrived = edits.asking();
  const hasNews = await classMap.refresh();
  if (arrived() || hasNews) draw();
  if (hasNews) counts.now();
});
let summarised = null;
const counts = poll(async () => {
  const [{ version }, { classes }] = [classMap, picker];
  if (version === summarised) return;
  [summary] = await Promise.all([
    request("GET", `${page.api}/scenes/${scene.id}/summary`),
    picker.load(),
  ]);
  summarised = version;
  showSummary();
  if (classes !== picker.classes) draw();
});
outbox.addEventListener("stored", news.expect);
map.on("moveend", news.now);
changeTool();
flush();
