// What one tab's grid keeps over a reload: marked and finished screens, hunted class and tally.
import { page } from "../../core/api.js";
import { GridPage } from "./grid-page.js";

const NAME = `terralabel:${page.store}:grid-tab:${location.pathname}${location.search}`;

function recall() {
  const stored = JSON.parse(sessionStorage.getItem(NAME));
  // A duplicated tab starts with a copy of the storage of a page that is still open.
  const reloaded = performance.getEntriesByType("navigation")[0]?.type === "reload";
  const isOurs = stored && (stored.closed || reloaded || document.wasDiscarded);
  const { marked = [], finished = [], hunted, tally } = isOurs ? stored : {};
  return {
    marked: marked.map((screen) => new GridPage(screen)),
    finished: finished.map((each) => ({ ...each, screen: new GridPage(each.screen) })),
    hunted,
    tally,
  };
}

/** `finished` are { batch, screen, tally }, newest last, each with the tally before it. */
export const memory = recall();

export function remember(closed = false) {
  const text = JSON.stringify({ ...memory, closed });
  try {
    sessionStorage.setItem(NAME, text);
  } catch {
    // It is full of this tab's earlier grids, which matter less than the one on show.
    for (const name of Object.keys(sessionStorage))
      if (name.includes(":grid-tab:")) sessionStorage.removeItem(name);
    sessionStorage.setItem(NAME, text);
  }
}

addEventListener("pagehide", () => remember(true));
