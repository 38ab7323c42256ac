// A reviewer settles, one by one, the samples that people disagree on.
import { page, request } from "../../core/api.js";
import { ClassPicker } from "../../labels/class-picker.js";
import { byId, element, say } from "../../core/dom.js";
import { Glance } from "../../labels/glance.js";
import { bindActions, UNDO_KEYS } from "../../core/keys.js";
import { newKey, outbox, send, showStatusIn, waiting } from "../../labels/outbox.js";
import { withCells } from "../viewer/cells.js";

const picker = new ClassPicker(byId("classes"), (chosen) => settle({ class_id: chosen.id }), say);
const settled = [];
let disputes = [];
let more = false;
const glance = new Glance(byId("dispute"));

async function show() {
  const [dispute] = disputes;
  glance.show();
  if (!dispute) {
    if (more) return load();
    byId("dispute").hidden = true;
    return say("Nothing is in dispute. Samples come here when people give them different classes.");
  }
  const image = element("img", {
    className: "thumbnail",
    alt: "The disputed sample",
    src: dispute.image_url,
  });
  const shown = await image.decode().then(
    () => true,
    () => false,
  );
  const picture = await withCells(image, dispute.sample);
  if (disputes[0] !== dispute) return;
  byId("dispute").hidden = false;
  byId("picture").replaceChildren(picture);
  byId("opinions").replaceChildren(
    ...dispute.opinions.map((opinion) =>
      element(
        "tr",
        {},
        element("td", {}, opinion.user),
        element("td", {}, element("strong", {}, opinion.class ?? "Unusable")),
      ),
    ),
  );
  say(
    shown
      ? `${disputes.length}${more ? " or more" : ""} left. Your choice overrules the others.`
      : "This image cannot be shown. Leave it for later.",
  );
  if (shown) glance.show(dispute, dispute.sample);
}

function settle(answer) {
  const { seen } = glance;
  if (!seen) return;
  const key = newKey();
  send({ sample: seen.sample, key, how: "review", seen: seen.event, ...answer });
  settled.push({ key, dispute: disputes.shift() });
  show();
}

const ACTIONS = {
  unusable: () => settle({ unusable: true }),
  later() {
    disputes.push(...disputes.splice(0, 1));
    show();
  },
  undo() {
    if (!settled.length) return;
    const { key, dispute } = settled.pop();
    send({ undo: key, key: newKey() });
    disputes.unshift(dispute);
    show();
  },
};
bindActions(
  ACTIONS,
  {
    ...UNDO_KEYS,
    ArrowLeft: "undo",
    ArrowRight: "later",
    ArrowDown: "unusable",
    Delete: "unusable",
  },
  { picker },
);

async function load() {
  try {
    const unsent = new Set(waiting().map((entry) => entry.sample));
    const [{ items, next }] = await Promise.all([
      request("GET", `${page.api}/disputes?limit=500`),
      picker.load(),
    ]);
    if (disputes.length) return; // an undo has put one back
    disputes = items.filter(({ sample }) => !unsent.has(sample));
    more = Boolean(next && disputes.length);
    show();
  } catch (refusal) {
    say(refusal.message);
  }
}

// A ruling that was refused has settled nothing.
outbox.addEventListener("stored", () => disputes.length || load());
showStatusIn(byId("saved"));
load();
