// An htmx extension for forms that call the REST API.
//
// <form hx-post="/url" data-done="Added {name}."> sends its fields as JSON, or as they are with a
// multipart enctype. Then it says `data-done`, and brings the page up to date or goes to
// `data-then`. `hx-confirm` asks first. The pressed button may have both texts of its own, and
// {name} in them is a field of the form or of the answer. `data-show` names a field of the answer
// for each <output>. On a field, `data-list` splits at commas and `data-json` parses. An
// empty field is left out, unless it has `data-keep-empty`. A form with `data-changes` sends only
// the text fields that were edited.
/* global htmx */
import { refusalOf } from "./api.js";
import { element } from "./dom.js";
import { announce, ask, leave } from "./feedback.js";
import { edited, refresh } from "./morph.js";
import { GLANCE_MS } from "../labels/glance.js";

/** For each form that is being sent: its body, its words, and its unsaved fields. */
const sending = new WeakMap();

function valueOf(field) {
  if (field.type === "checkbox") return field.checked;
  if (field.type === "number" || field.type === "range") return field.valueAsNumber;
  if (field.type === "datetime-local") return new Date(field.value).toISOString();
  if ("json" in field.dataset) return JSON.parse(field.value);
  if ("list" in field.dataset)
    return field.value
      .split(/[,\n]/)
      .map((part) => part.trim())
      .filter(Boolean);
  return field.value;
}

function jsonOf(form, submitter) {
  const sent = [...form.elements].filter((field) => {
    if (!field.name || field.disabled || (field.type === "submit" && field !== submitter))
      return false;
    if ("changes" in form.dataset && field.value === field.defaultValue) return false;
    return field.type === "radio"
      ? field.checked
      : field.value !== "" || "keepEmpty" in field.dataset;
  });
  return JSON.stringify(Object.fromEntries(sent.map((field) => [field.name, valueOf(field)])));
}

/** Each filled field as the user sees it. */
function wordsOf(form) {
  const shown = [...form.elements].filter(
    (field) => field.name && field.value && (field.type !== "radio" || field.checked),
  );
  return Object.fromEntries(
    shown.map((field) => {
      const option = field.selectedOptions?.[0];
      return [
        field.name,
        option?.dataset.says ?? option?.text ?? field.files?.[0].name ?? field.value.trim(),
      ];
    }),
  );
}

const textOf = (name, form, submitter) => submitter?.getAttribute(name) ?? form.getAttribute(name);

const filled = (text, fields, format = (value) => value.toLocaleString()) =>
  text.replace(/\{(\w+)\}/g, (whole, name) =>
    Object.hasOwn(fields, name) && fields[name] !== null ? format(fields[name]) : whole,
  );

/** Show `message` beside a form, or clear it with "". */
export function showError(form, message) {
  const place = form.querySelector(".error");
  if (place) place.textContent = message;
  else if (message) form.append(element("p", { className: "error", role: "alert" }, message));
}

function askFirst(form, event) {
  const { triggeringEvent, issueRequest } = event.detail;
  const button = triggeringEvent.submitter ?? form.querySelector("button");
  const question = textOf("hx-confirm", form, button);
  if (form.ariaBusy === "true") event.preventDefault();
  else if (question) {
    event.preventDefault();
    ask(filled(question, wordsOf(form)), button.textContent.trim()).then(
      (agreed) => agreed && issueRequest(true),
    );
  }
}

function prepare(form, { detail: { triggeringEvent, headers } }) {
  const { submitter } = triggeringEvent;
  const hasFiles = form.enctype === "multipart/form-data";
  if (!hasFiles) headers["Content-Type"] = "application/json";
  sending.set(form, {
    body: hasFiles ? new FormData(form, submitter) : jsonOf(form, submitter),
    words: wordsOf(form),
    done: textOf("data-done", form, submitter),
    unsaved: [...form.elements].filter((field) => edited.delete(field)),
    // After a success the form stays busy for a glance, so that a second press sends nothing.
    glanced: new Promise((resume) => setTimeout(resume, GLANCE_MS)),
  });
  showError(form, "");
  form.ariaBusy = "true";
}

async function conclude(form, xhr) {
  const { words, done, unsaved, glanced } = sending.get(form);
  const { then, show } = form.dataset;
  if (xhr.status >= 200 && xhr.status < 300) {
    const answer = JSON.parse(xhr.responseText || "{}") ?? {};
    const message = filled(done, { ...answer, ...words });
    // A page that is being left stays busy, however long the next one takes to come.
    if (then !== undefined) return leave(filled(then, answer, encodeURIComponent), message);
    await refresh();
    if (![...form.elements].some((field) => edited.has(field))) form.reset();
    const outputs = form.querySelectorAll("output");
    show?.split(" ").forEach((name, at) => (outputs[at].textContent = answer[name]));
    announce(message);
    const source = form.isConnected ? form : document.body;
    source.dispatchEvent(new CustomEvent("done", { bubbles: true, detail: answer }));
    await glanced;
  } else {
    for (const field of unsaved) edited.add(field);
    // A part that refreshes itself may have dropped the form meanwhile.
    if (form.isConnected) showError(form, refusalOf(xhr).message);
    else announce(refusalOf(xhr).message);
  }
  form.ariaBusy = "false";
}

htmx.defineExtension("rest", {
  encodeParameters: (xhr, parameters, form) => sending.get(form).body,
  onEvent(name, event) {
    const { elt: form, verb, xhr, requestConfig } = event.detail;
    if ((verb ?? requestConfig?.verb ?? "get") === "get") return;
    if (name === "htmx:confirm") askFirst(form, event);
    if (name === "htmx:configRequest") prepare(form, event);
    // The answer is JSON, which is not for swapping in.
    if (name === "htmx:beforeOnLoad") event.preventDefault();
    // Unlike htmx's own events, this one also comes when the form has left the page.
    if (name === "htmx:beforeSend") xhr.addEventListener("loadend", () => conclude(form, xhr));
  },
});

// `navigator.clipboard` is missing where a team's server has no TLS.
document.addEventListener("click", ({ target }) => {
  if (!target.matches(".secret button")) return;
  getSelection().selectAllChildren(target.closest(".secret").querySelector("output"));
  announce(document.execCommand("copy") ? "Copied." : "It is selected: press Ctrl+C to copy it.");
});

// The Back button can bring a page back as it was left.
addEventListener("pageshow", (event) => {
  if (event.persisted)
    for (const form of document.querySelectorAll("form[aria-busy=true]")) form.ariaBusy = "false";
});
