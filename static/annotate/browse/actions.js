// The page's keys and buttons. They act on the open sample, else the selection, else the cursor's.
import { byId } from "../../core/dom.js";
import { announce } from "../../core/feedback.js";
import { ARROW_KEYS, ARROWS, bindActions, UNDO_KEYS } from "../../core/keys.js";
import { cycleZoom } from "../queue/stage.js";
import { go, query, sortByLikeness } from "./address.js";
import { picker } from "./classes.js";
import { label, remove, undo } from "./edits.js";
import { glance, openId, step } from "./large-view.js";
import { idAtCursor, moveCursor, resize, results, selectAll, setCursor } from "./results.js";
import { selection } from "./selection.js";
import { number } from "./wording.js";

const onTiles = () => !openId() && query().get("view") !== "copies";

/** Call `edit` with the ids to act on, and drop the selection if it went through. */
async function onTargets(edit) {
  if (openId()) {
    if (!glance.seen) return announce("That sample was not on show yet, so nothing was changed.");
    return edit([glance.seen.id]);
  }
  const ids = selection.ids.size ? [...selection.ids] : [onTiles() && idAtCursor()].filter(Boolean);
  if (!ids.length) return announce("Select some samples first: tick them, or press Space.");
  if (!(await edit(ids))) return;
  selection.clear();
  byId(onTiles() ? "samples" : "copies").focus();
}

picker.onPick = (labelClass) => onTargets((ids) => label(ids, labelClass));
const unusable = () => onTargets((ids) => label(ids, null));

async function removeTargets() {
  if (!byId("remove")) return announce("Only an admin can remove samples.");
  const open = openId();
  if (!(await onTargets(remove)) || open !== openId()) return;
  step(1);
  if (open === openId()) go({ sample: null }, { replace: true });
}

function escape() {
  if (byId("filters").matches(":popover-open")) byId("filters").hidePopover();
  else if (openId()) go({ sample: null });
  else if (selection.ids.size) selection.clear();
  else setCursor(null);
}

const ACTIONS = {
  move: ({ key, shiftKey }) => {
    if (openId()) step(ARROWS[key][0] + ARROWS[key][1]);
    else if (onTiles()) moveCursor(ARROWS[key], shiftKey);
  },
  edge: ({ key, shiftKey }) =>
    onTiles() && moveCursor([0, key === "End" ? Infinity : -Infinity], shiftKey),
  previous: () => step(-1),
  next: () => step(1),
  open: () => onTiles() && idAtCursor() && go({ sample: idAtCursor() }),
  close: escape,
  toggle: () => {
    if (openId()) return cycleZoom();
    if (!onTiles()) return;
    if (!idAtCursor()) moveCursor([0, 0]);
    if (idAtCursor()) selection.toggle(idAtCursor());
  },
  all: () => onTiles() && selectAll(),
  deselect: () => selection.clear(),
  likeness: () => {
    const id = openId() ?? idAtCursor() ?? [...selection.ids].at(-1);
    if (id) sortByLikeness(id);
    else announce("Open or select a sample first.");
  },
  unusable,
  "unusable-one": unusable,
  remove: removeTargets,
  "remove-one": removeTargets,
  undo,
  smaller: () => resize(-2),
  larger: () => resize(2),
};
const KEYS = {
  Enter: "open",
  Escape: "close",
  " ": "toggle",
  "Ctrl+a": "all",
  Home: "edge",
  End: "edge",
  "=": "likeness",
  Delete: "unusable",
  "Shift+Delete": "remove",
  "[": "smaller",
  "]": "larger",
  ...UNDO_KEYS,
  ...ARROW_KEYS,
};

function handleKey(event) {
  // A letter begins the search for a class, which shows only with a selection.
  const searches =
    /^[\p{L}/]$/u.test(event.key) && !/^Digit/.test(event.code) && !event.ctrlKey && !event.metaKey;
  if (searches && onTiles() && !selection.ids.size && idAtCursor()) selection.toggle(idAtCursor());
  return picker.handleKey(event);
}

bindActions(ACTIONS, KEYS, { picker: { handleKey }, repeating: ["move", "smaller", "larger"] });

selection.addEventListener("change", () => {
  const [count, all] = [selection.ids.size, onTiles() ? (results.ids?.length ?? 0) : 0];
  byId("chosen").hidden = !count;
  byId("chosen-count").textContent = `${number(count)} selected`;
  byId("all").hidden = count >= all;
  byId("all").textContent = `Select all ${number(all)}`;
});
