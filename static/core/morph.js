// Brings a page up to date in place. It is a three-way merge: an element changes only where the
// server's new HTML differs from what it sent before, so the work of users and scripts stays.
/* global htmx, Idiomorph */
import { refusalOf } from "./api.js";
import { element } from "./dom.js";

/** Each element as the server last sent it. One that a script made is not here. */
const served = new WeakMap();
/** The fields that hold an edit which has not been sent. */
export const edited = new WeakSet();
addEventListener("input", (event) => edited.add(event.target), { capture: true });

const withDescendants = (root) => [root, ...root.querySelectorAll("*")];

function remember(root) {
  const copies = withDescendants(root.cloneNode(true));
  withDescendants(root).forEach((each, at) => served.has(each) || served.set(each, copies[at]));
}

/** Idiomorph pairs elements by id. Without one, a row would inherit a deleted neighbour's edits. */
function identifyForms(root) {
  const counts = new Map();
  for (const form of root.querySelectorAll("form:not([id])")) {
    const address = [...form.attributes].find(({ name }) => /^hx-(p|delete)/.test(name))?.value;
    // A form that deletes may come and go before the others of its address.
    const asks = form.hasAttribute("hx-confirm");
    const key = encodeURI([form.closest("[id]")?.id, address, asks].join());
    counts.set(key, (counts.get(key) ?? 0) + 1);
    form.setAttribute("id", `${key}:${counts.get(key)}`);
  }
}

function merge(target, fragment) {
  const fields = [...target.querySelectorAll("input:not([type=file]), select, textarea")];
  const edits = fields
    .filter((field) => edited.has(field))
    .map((field) => [field, field.value, field.checked]);
  const polling = [...target.querySelectorAll("[hx-trigger]")];
  const incoming = new Map();
  identifyForms(fragment);
  Idiomorph.morph(target, [...fragment.childNodes], {
    morphStyle: target === document.body ? "innerHTML" : "outerHTML",
    callbacks: {
      beforeNodeMorphed(old, fresh) {
        incoming.set(old, fresh);
        return !served.get(old)?.isEqualNode(fresh);
      },
      beforeAttributeUpdated: (name, old, change) =>
        !(name === "open" && change === "remove") &&
        served.get(old)?.getAttribute(name) !== incoming.get(old).getAttribute(name),
      afterNodeMorphed: (old, fresh) => old instanceof Element && served.set(old, fresh),
      afterNodeAdded: (added) => added instanceof Element && remember(added),
      beforeNodeRemoved: (old) => !(old instanceof Element) || served.has(old),
    },
  });
  for (const [field, value, checked] of edits) {
    if (field.value !== value) field.value = value;
    field.checked = checked;
  }
  // htmx would not look again at an element that has lost its trigger, and would poll for ever.
  for (const each of polling) htmx.process(each);
  return [target];
}

/** Say so in a part that could not be refreshed, until it can be. */
function markStale({ target, xhr, successful }) {
  const part = target === document.body ? document.querySelector("main") : target;
  for (const notice of successful ? document.querySelectorAll(".stale") : []) notice.remove();
  if (successful || part.querySelector(":scope > .stale")) return;
  const words = `${refusalOf(xhr).message} What is shown here may be out of date.`;
  part.prepend(element("output", { className: "notice stale" }, words));
}

htmx.defineExtension("morph", {
  handleSwap: (style, target, fragment) => style === "morph" && merge(target, fragment),
  onEvent(name, { detail }) {
    if (name !== "htmx:afterRequest" || detail.requestConfig.verb !== "get") return;
    if (detail.target === document.body || detail.target.matches("[hx-trigger^=every]"))
      markStale(detail);
  },
});

/** Fetch this page again, and merge it in. A failure is shown on the page. */
export const refresh = () =>
  htmx.ajax("GET", location.pathname + location.search, { swap: "morph" }).catch(() => {});

identifyForms(document.body);
// By now scripts have added to the body itself, but the page's own script has not run.
for (const part of document.querySelectorAll("body > :not(#toast)")) remember(part);
