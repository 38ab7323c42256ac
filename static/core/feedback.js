// What a page says of an action: a question before it, and a confirmation after.
import { element } from "./dom.js";

const SHOWN_MS = 8000;
const UNSEEN = "terralabel:confirmation";

// Screen readers hear only changes to a region that was there already.
const region = document.body.appendChild(
  element("div", { id: "toast", className: "toasts", ariaLive: "polite" }),
);
let timer;

function dismiss() {
  region.replaceChildren();
  sessionStorage.removeItem(UNSEEN);
}

/** Say what was done, here and on the next page if that comes soon. `offer` is a button, as Undo. */
export function announce(message, offer) {
  const toast = element("p", { className: "toast" }, message);
  if (offer) {
    const onclick = () => (dismiss(), offer.run());
    toast.append(element("button", { type: "button", onclick }, offer.label));
  }
  // Everything outside a modal dialog is covered, and silent.
  const parent = document.querySelector("dialog:modal") ?? document.body;
  if (region.parentNode !== parent) parent.append(region);
  region.replaceChildren(toast);
  sessionStorage.setItem(UNSEEN, message);
  clearTimeout(timer);
  timer = setTimeout(dismiss, offer ? 2 * SHOWN_MS : SHOWN_MS);
}

/** Go to `address`, or load this page afresh, and say `message` there. */
export function leave(address, message) {
  clearTimeout(timer);
  sessionStorage.setItem(UNSEEN, message);
  if (address) location.assign(address);
  else location.reload();
}

/** Whether the user agrees to `question`, by pressing a button that says `action`. */
export function ask(question, action) {
  const [heading, ...rest] = question.split(/(?<=\?) /);
  const dialog = element(
    "dialog",
    { id: "asking", role: "alertdialog" },
    element(
      "form",
      { method: "dialog", className: "stack" },
      element("h2", { id: "asking-heading" }, heading),
      element("p", { id: "asking-detail" }, rest.join(" ")),
      element(
        "p",
        { className: "actions" },
        element("button", { autofocus: true }, "Cancel"),
        element("button", { value: "yes", className: "primary" }, action),
      ),
    ),
  );
  dialog.setAttribute("aria-labelledby", "asking-heading");
  dialog.setAttribute("aria-describedby", "asking-detail");
  document.body.appendChild(dialog).showModal();
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    }),
  );
}

const carried = sessionStorage.getItem(UNSEEN);
sessionStorage.removeItem(UNSEEN);
if (carried)
  addEventListener("load", () => {
    announce(carried);
    sessionStorage.removeItem(UNSEEN);
  });
