// Labels wait in the browser's storage until the server has them on disk.
//
// Each call to `send` is one storage item, so tabs never overwrite each other. Any tab sends all
// items, oldest first, and the server ignores keys that it has seen: nothing is doubled.
import { page, request } from "./api.js";
import { element } from "./dom.js";

const PREFIX = `terralabel:${page.store}:outbox:`;
const REFUSED = `terralabel:${page.store}:refused:`;
const MOST_ITEMS = 100;

/** Fires "change" whenever `status` may have changed, and "stored" after the server took some. */
export const outbox = new EventTarget();

// Items that the browser's storage had no room for.
const unsaved = new Map();
let sending = false;
let trouble = null;
let retry;
let lastStamp = 0;

export function newKey() {
  return [...crypto.getRandomValues(new Uint32Array(3))].map((part) => part.toString(36)).join("-");
}

function items(prefix) {
  const stored = Object.entries(localStorage).filter(([name]) => name.startsWith(prefix));
  return [...stored, ...(prefix === PREFIX ? unsaved : [])]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([name, text]) => ({ name, entries: JSON.parse(text) }));
}

function remove(item) {
  localStorage.removeItem(item.name);
  unsaved.delete(item.name);
}

/** Queue entries for `POST labels`; they are stored together or not at all. Each needs a `key`. */
export function send(...entries) {
  // Later than all that waits, even if the clock was set back.
  const newest = Number(items(PREFIX).at(-1)?.name.slice(PREFIX.length, PREFIX.length + 15) ?? 0);
  lastStamp = Math.max(Date.now(), lastStamp + 1, newest + 1);
  const name = `${PREFIX}${String(lastStamp).padStart(15, "0")}:${newKey()}`;
  try {
    localStorage.setItem(name, JSON.stringify(entries));
  } catch {
    unsaved.set(name, JSON.stringify(entries));
  }
  flush();
}

export function waiting() {
  return items(PREFIX).flatMap((item) => item.entries);
}

/** Words for the user, and whether they are bad news. */
function status() {
  const count = waiting().length;
  const labels = `${count} ${count === 1 ? "label is" : "labels are"} kept in this browser`;
  const refused = items(REFUSED);
  if (count && trouble?.status === 401) return { bad: true, text: `You are signed out. ${labels} until you sign in again.` };
  if (count && trouble) return { bad: true, text: `${trouble.message} ${labels} and will be sent.` };
  if (refused.length) return { bad: true, refused: true, text: `${refused.length} not stored: ${refused.at(-1).entries[0].reason}` };
  return { bad: false, text: count ? "Saving…" : "All saved" };
}

function forgetRefused() {
  items(REFUSED).forEach(remove);
  outbox.dispatchEvent(new Event("change"));
}

async function post(batch) {
  try {
    await request("POST", `${page.api}/labels`, { labels: batch.flatMap((item) => item.entries) });
  } catch (refusal) {
    if (refusal.status !== 422 && refusal.status !== 413) throw refusal;
    if (batch.length > 1) {
      for (const item of batch) await post([item]);
      return;
    }
    // One invalid item must not hold up the rest. It is set aside and shown.
    const [{ name, entries }] = batch;
    const marked = entries.map((entry) => ({ ...entry, reason: refusal.message }));
    localStorage.setItem(name.replace(PREFIX, REFUSED), JSON.stringify(marked));
  }
  batch.forEach(remove);
  outbox.dispatchEvent(new Event("stored"));
}

export async function flush() {
  outbox.dispatchEvent(new Event("change"));
  if (sending) return;
  sending = true;
  clearTimeout(retry);
  try {
    for (let batch; (batch = items(PREFIX).slice(0, MOST_ITEMS)).length; ) await post(batch);
    trouble = null;
  } catch (refusal) {
    trouble = refusal;
    retry = setTimeout(flush, 1500);
  }
  sending = false;
  outbox.dispatchEvent(new Event("change"));
}

/** Keep an element saying whether all labels are saved. */
export function showStatusIn(target) {
  const show = () => {
    const { bad, refused, text } = status();
    target.textContent = text;
    target.classList.toggle("notice", bad);
    if (bad && trouble?.status === 401) target.append(" ", element("a", { href: location.href }, "Sign in"));
    if (refused) target.append(" ", element("button", { onclick: forgetRefused }, "Dismiss"));
  };
  outbox.addEventListener("change", show);
  show();
}

addEventListener("online", () => page.store && flush());
addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());
