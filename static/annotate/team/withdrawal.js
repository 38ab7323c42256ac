// Withdraw a person's labels: count them, ask, and take no more than were counted.
import { page, request } from "../../core/api.js";
import { announce, ask } from "../../core/feedback.js";
import { showError } from "../../core/forms.js";
import { refresh } from "../../core/morph.js";

const post = (body) => request("POST", `${page.api}/withdrawals`, body, { timeout: 600000 });

/** A field names a whole minute, and `seconds` says which end of it is meant. */
const instant = (field, seconds) =>
  field.value ? new Date(field.value).toISOString().replace("00.000Z", `${seconds}Z`) : null;

async function withdraw({ user, since, until }) {
  const work = {
    user: Number(user.value),
    since: instant(since, "00"),
    until: instant(until, "59.999999"),
  };
  const name = user.selectedOptions[0].text;
  const { count, last_event } = await post({ ...work, preview: true });
  const labels = `${count.toLocaleString()} ${count === 1 ? "label" : "labels"} by ${name}`;
  if (!(await ask(`Withdraw ${labels}? You can restore them here.`, "Withdraw labels"))) return;
  await post({ ...work, last_event });
  await refresh();
  announce(`Withdrew ${labels}.`);
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!form.matches("#withdrawal")) return;
  event.preventDefault();
  if (form.ariaBusy === "true") return;
  showError(form, "");
  form.ariaBusy = "true";
  await withdraw(form.elements).catch((refusal) => showError(form, refusal.message));
  form.ariaBusy = "false";
});
