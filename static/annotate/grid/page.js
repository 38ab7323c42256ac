// The grid page: mark the odd tiles, then one key labels the screen and shows the next.
import { page } from "../../core/api.js";
import { ClassPicker, swatch } from "../../labels/class-picker.js";
import { byId, element, say } from "../../core/dom.js";
import { ARROW_KEYS, ARROWS, bindActions, UNDO_KEYS } from "../../core/keys.js";
import { newKey, outbox, send, showStatusIn } from "../../labels/outbox.js";
import { countDown, filter as inAddress, usedUp } from "../filters/active.js";
import * as board from "./board.js";
import { gridFeed } from "./feed.js";
import { memory, remember } from "./tab-memory.js";
import { startTally, tallied } from "./tally.js";

const UNDO_DEPTH = 20;
const HINTS = {
  doubtful: "The model doubts these. Click the odd ones; a class key changes what the click gave.",
  cluster: "Click the odd ones and press their class key.",
  like: "Click the matches, and press Enter to store them. The other tiles get no label.",
};
const ASK_FOR_CLASS =
  "These look alike. Give the class of most of them: press its key, or type its name.";
const ASK_FOR_HUNTED =
  "Give the class that you are looking for: press its key, or type its name. Then click the matches.";

const { feed, fields } = byId("board").dataset;
// Only the grid of the pool keeps to a filter.
const filter = byId("used-up") && inAddress;
const { pages, passed, advance, restore } = gridFeed(
  feed,
  { ...JSON.parse(fields), ...(filter && { filter }) },
  draw,
);
const picker = new ClassPicker(byId("classes"), giveClass, say);

const { finished } = memory;
// The class that a hunt is for holds for every screen, whatever the model makes of the tiles.
memory.hunted ??= Number(byId("board").dataset.hunted) || null;
// A grid with a goal has a bar for the way there, in place of a count of what is left.
const way = byId("way");
if (way && memory.tally?.goal !== way.dataset.goal) memory.tally = startTally(way.dataset.goal);
let screen = null;

function counts() {
  if (way) {
    const { looked, corrected } = memory.tally;
    return `${looked.toLocaleString()} looked at, ${corrected.toLocaleString()} corrected`;
  }
  if (!screen) return "\xa0";
  return screen.note ?? `${(screen.left + screen.items.length).toLocaleString()} unlabeled`;
}

function draw() {
  screen = pages.items[0]?.loaded ? pages.items[0] : null;
  if (screen?.hunting) screen.class_id = memory.hunted;
  memory.marked = pages.items.filter((each) => each.edited);
  remember();
  board.show(screen);
  board.showMarks(picker);
  const proposed = picker.byId(screen?.class_id);
  const whole = byId("whole");
  whole.hidden = !screen;
  const title = screen?.hunting
    ? `Looking for ${proposed?.name ?? "which class?"}`
    : (proposed?.name ?? "Which class is this?");
  whole.replaceChildren(swatch(proposed), element("span", { className: "clip" }, title));
  whole.classList.toggle("target", !screen?.selected.length);
  whole.style.setProperty("--class-color", proposed?.color ?? "");
  picker.suggest(screen?.selected.at(-1)?.mark?.class_id ?? proposed?.id);
  byId("hint").textContent = !screen
    ? ""
    : proposed
      ? (HINTS[screen.reason] ?? "")
      : screen.hunting
        ? ASK_FOR_HUNTED
        : ASK_FOR_CLASS;
  byId("left").textContent = counts();
  byId("confirm").disabled = !screen;
  byId("undo").disabled = !finished.length;
  const done = !pages.items.length && pages.state === "empty";
  byId("done").hidden = !done;
  if (way) way.value = done && !passed.size ? 1 : memory.tally.share;
  byId("passed").hidden = !passed.size;
  byId("waiting").textContent =
    screen || done
      ? ""
      : pages.state instanceof Error
        ? `${pages.state.message} Trying again…`
        : "Loading…";
}

/** Apply a change to the screen on show, if there is one. */
function edit(change) {
  if (!screen) return;
  say("");
  change();
  board.enlarge(screen.selected.at(-1) ?? board.enlargedTile());
  draw();
}

function giveClass({ id }) {
  edit(() => {
    const unnamedHunt = screen.hunting && !picker.byId(memory.hunted);
    if (screen.selected.length && !unnamedHunt) screen.mark({ class_id: id });
    else if (screen.hunting) memory.hunted = id;
    else screen.rename(id);
  });
}

function markSelected(mark) {
  edit(() => (screen.selected.length ? screen.mark(mark) : say("Select a tile first.")));
}

function finish(onlyMarked) {
  if (!board.glance.seen) return;
  if (
    !picker.byId(screen.class_id) &&
    screen.open.some(({ mark }) => (mark ? mark.match : !onlyMarked))
  ) {
    edit(() => (screen.selected = []));
    return say(
      screen.hunting
        ? "Give the class that you are looking for first."
        : "Give the screen its class first.",
    );
  }
  const batch = newKey();
  const entries = screen.entries(batch, onlyMarked);
  if (entries.some(({ how }) => how === "grid") && !board.allInView())
    return say("Some tiles are out of view. Zoom out or enlarge the window.");
  if (entries.length) send(...entries);
  screen.selected = [];
  finished.push({ batch: entries.length ? batch : null, screen, tally: memory.tally });
  if (way) {
    const corrected = entries.filter(({ class_id }) => class_id && class_id !== screen.class_id);
    memory.tally = tallied(memory.tally, screen.open.length, corrected.length, screen.left);
  }
  finished.splice(0, finished.length - UNDO_DEPTH);
  say("");
  const answered = new Set(entries.filter((entry) => !entry.skip).map((entry) => entry.sample));
  advance(screen.ids.filter((id) => !answered.has(id)));
}

function undo() {
  const last = finished.pop();
  if (!last) return;
  if (last.batch) send({ undo: last.batch, key: newKey() });
  if (way && last.tally.goal === way.dataset.goal) memory.tally = last.tally;
  restore(last.screen);
  say("Taken back. Mend it and confirm again.");
}

function move({ key, shiftKey: adding }) {
  const [right, down] = ARROWS[key];
  const step = right + down * board.rowLength();
  edit(() => {
    const at = screen.items.indexOf(screen.selected.at(-1));
    screen.select(at < 0 ? screen.items[0] : (screen.items[at + step] ?? screen.items[at]), adding);
  });
}

function toggle(tile, adding) {
  if (tile) edit(() => (tile.mark && !adding ? screen.unmark(tile) : screen.flip(tile, adding)));
}

const ACTIONS = {
  confirm: () => finish(screen?.hunting),
  pass: () => finish(true),
  all: () => screen?.hunting && edit(() => screen.matchAll()),
  undo,
  whole: () => edit(() => (screen.selected = [])),
  unsure: () => markSelected({ skip: true }),
  unusable: () => markSelected({ unusable: true }),
  similar: () => {
    const tile = screen?.selected.at(-1) ?? board.enlargedTile();
    if (!tile) return say("Select a tile first.");
    // In a tab of its own, so that the marks on this screen stay. They are not stored yet, so the link names the class.
    const marked = screen.classOf(tile);
    open(`${page.url}/grid?like=${tile.id}${marked ? `&hunted=${marked}` : ""}`);
  },
  again: () => {
    passed.clear();
    pages.state = "loading";
    pages.refill();
  },
  move,
  toggle: () => toggle(screen?.selected.at(-1), false),
};
const KEYS = {
  Enter: "confirm",
  "Shift+Enter": "pass",
  Escape: "whole",
  ".": "unsure",
  Delete: "unusable",
  "=": "similar",
  " ": "toggle",
  "Ctrl+a": "all",
  ...UNDO_KEYS,
  ...ARROW_KEYS,
};
bindActions(ACTIONS, KEYS, { picker });

// The tile under a pressed pointer, while a drag is marking tiles.
let stroke = null;
byId("tiles").addEventListener("pointerdown", (event) => {
  if (event.button) return;
  const tile = board.tileAt(event.clientX, event.clientY);
  if (tile) toggle(tile, event.shiftKey);
  else ACTIONS.whole();
  stroke = tile?.mark ? tile : null;
});
byId("tiles").addEventListener("pointermove", (event) => {
  const tile = board.tileAt(event.clientX, event.clientY);
  if (!tile) return;
  if (event.buttons === 1 && tile !== stroke && screen.items.includes(stroke))
    toggle((stroke = tile), true);
  board.enlarge(tile);
});
addEventListener("pointerup", () => (stroke = null));

async function refreshClasses() {
  await picker.load().then(draw, () => {});
  setTimeout(refreshClasses, picker.drawn ? 10000 : 1000);
}

showStatusIn(byId("saved"));
if (filter) {
  countDown(outbox);
  byId("used-up").append(...usedUp());
}
refreshClasses();
if (memory.marked.length) say("Your marks are as you left them.");
restore(...memory.marked);
