// Label or remove samples, say what that did, and take it back.
import { page, request } from "../../core/api.js";
import { byId } from "../../core/dom.js";
import { announce, ask } from "../../core/feedback.js";
import { newKey, outbox, send } from "../../labels/outbox.js";
import { assume } from "./records.js";
import { counted, number } from "./wording.js";

// Nobody has looked closely at more than these. They are labeled as by a grid, after a question.
const HAND_PICKED = 100;
const UNDO_DEPTH = 20;
const DONE = `terralabel:${page.store}:pool:done`;

/** Fires "labels" once the server has other labels, and "pool" once it has other samples. */
export const edits = new EventTarget();
const changed = (what) => edits.dispatchEvent(new Event(what));
outbox.addEventListener("stored", () => changed("labels"));

// Newest last, each with what it `did`, and a `batch` of labels or a `removal`. They outlast a reload.
const done = JSON.parse(sessionStorage.getItem(DONE) ?? "[]");

function keep() {
  done.splice(0, done.length - UNDO_DEPTH);
  sessionStorage.setItem(DONE, JSON.stringify(done));
  Object.assign(byId("undo"), { hidden: !done.length, title: `Undo: ${done.at(-1)?.did}` });
}
keep();

function confirmDone(edit, note) {
  done.push(edit);
  keep();
  announce([edit.did, note].filter(Boolean).join(" "), { label: "Undo", run: undo });
}

let busy = false;

/** Whether `act` went through. A second press meanwhile does nothing. */
async function attempt(act) {
  if (busy) return false;
  busy = true;
  try {
    return await act();
  } catch (refusal) {
    announce(refusal.status ? refusal.message : `${refusal.message} Try again.`);
    return false;
  } finally {
    busy = false;
  }
}

const post = (route, body) => request("POST", `${page.api}/${route}`, body, { timeout: 600000 });

/** Give samples a class, or with null mark them unusable. True unless it was refused or called off. */
export async function label(ids, labelClass) {
  const answer = labelClass ? { class_id: labelClass.id } : { unusable: true };
  const did = (count) =>
    labelClass
      ? `Labeled ${counted(count, "sample")} “${labelClass.name}”.`
      : `Marked ${counted(count, "sample")} unusable.`;
  if (ids.length <= HAND_PICKED) {
    const batch = newKey();
    send(...ids.map((sample) => ({ sample, ...answer, batch, key: newKey() })));
    assume(ids, { label: labelClass?.name, unusable: !labelClass, disputed: false });
    confirmDone({ did: did(ids.length), batch, ids });
    return true;
  }
  return attempt(async () => {
    const what = labelClass ? `“${labelClass.name}”` : "unusable";
    const question = `Label ${number(ids.length)} samples ${what}? Labels that they have may be replaced. You can undo this.`;
    if (!(await ask(question, `Label ${number(ids.length)}`))) return false;
    announce(`Labeling ${number(ids.length)} samples…`);
    const { batch, labeled, unchanged, note } = await post("bulk-labels", {
      samples: ids,
      ...answer,
    });
    const notes = [unchanged && `${number(unchanged)} had that label already.`, note].filter(
      Boolean,
    );
    if (labeled) confirmDone({ did: did(labeled), batch }, notes.join(" "));
    else announce(["No label changed.", ...notes].join(" "));
    changed("labels");
    return true;
  });
}

/** As `label`. The question can say what is `kept`. */
export const remove = (ids, kept = "") =>
  attempt(async () => {
    const { description, samples, labels } = await post("removals/preview", { samples: ids });
    const taken = `${counted(samples, "sample")} and ${counted(labels, "label")}`;
    const question = `Remove ${description}? This takes ${taken} out of the pool${kept && `, and keeps “${kept}”`}. No file is touched, and you can undo it.`;
    if (!(await ask(question, `Remove ${number(samples)}`))) return false;
    announce(`Removing ${counted(samples, "sample")}…`);
    const removal = await post("removals", { samples: ids });
    confirmDone({ did: `Removed ${counted(removal.samples, "sample")}.`, removal: removal.id });
    changed("pool");
    return true;
  });

export const undo = () =>
  attempt(async () => {
    const edit = done.pop();
    if (!edit) return announce("There is nothing to undo.");
    if (edit.batch) {
      send({ undo: edit.batch, key: newKey() });
      assume(edit.ids ?? [], null);
    } else {
      await post(`removals/${edit.removal}/undo`).catch((refusal) => {
        // With the server away it is worth another try; one that was refused is not.
        if (!refusal.status) done.push(edit);
        throw refusal;
      });
      changed("pool");
    }
    announce(`Undone: ${edit.did}`);
  }).finally(keep);
