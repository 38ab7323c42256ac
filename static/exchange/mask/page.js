// Draw the boxes that are left out of every picture, or type their edges.
import { byId, element } from "../../core/dom.js";

const EDGES = ["Left", "Top", "Right", "Bottom"];
// In fractions of the picture. A drag that ends this near an edge is meant to reach it.
const SNAP = 0.03;
const SMALLEST = 0.01;

const stage = byId("mask-stage");
const picture = byId("mask-picture");
const form = byId("mask-form");
const boxes = JSON.parse(form.dataset.saved);

function draw() {
  byId("drawn-boxes").replaceChildren(
    ...boxes.map(([left, top, right, bottom], at) => {
      const box = element("div", { className: "left-out", ariaHidden: "true" }, `${at + 1}`);
      box.style.inset = [top, 1 - right, 1 - bottom, left].map((d) => `${100 * d}%`).join(" ");
      return box;
    }),
  );
  form.elements.boxes.value = JSON.stringify(boxes);
  byId("no-boxes").hidden = boxes.length > 0;
}

function list() {
  byId("box-list").replaceChildren(...boxes.map(fields));
  draw();
}

function fields(box, at) {
  const edges = EDGES.map((edge, side) => {
    const input = element("input", {
      type: "number",
      min: 0,
      max: 100,
      step: "any",
      required: true,
    });
    input.value = Math.round(1000 * box[side]) / 10;
    input.oninput = () => {
      box[side] = input.valueAsNumber / 100 || 0;
      draw();
    };
    return element("label", {}, edge, input);
  });
  const remove = element(
    "button",
    { type: "button", className: "quiet small" },
    `Remove box ${at + 1}`,
  );
  remove.onclick = () => {
    boxes.splice(at, 1);
    list();
    byId("add-box").focus();
  };
  return element("fieldset", {}, element("legend", {}, `Box ${at + 1}`), ...edges, remove);
}

function pointOf({ clientX, clientY }) {
  const { left, top, width, height } = stage.getBoundingClientRect();
  const snapped = (at) => (at < SNAP ? 0 : at > 1 - SNAP ? 1 : Math.round(1000 * at) / 1000);
  return [snapped((clientX - left) / width), snapped((clientY - top) / height)];
}

stage.onpointerdown = (down) => {
  if (down.button || stage.onpointermove) return;
  const [x, y] = pointOf(down);
  const box = [x, y, x, y];
  boxes.push(box);
  stage.setPointerCapture(down.pointerId);
  stage.onpointermove = (move) => {
    const [toX, toY] = pointOf(move);
    box.splice(0, 4, Math.min(x, toX), Math.min(y, toY), Math.max(x, toX), Math.max(y, toY));
    draw();
  };
  stage.onpointerup = stage.onpointercancel = () => {
    stage.onpointermove = stage.onpointerup = stage.onpointercancel = null;
    if (Math.min(box[2] - box[0], box[3] - box[1]) < SMALLEST) boxes.pop();
    list();
  };
};

byId("add-box").onclick = () => {
  boxes.push([0, 0.8, 1, 1]);
  list();
  byId("box-list").lastElementChild.querySelector("input").focus();
};

for (const button of byId("other-pictures").children) {
  button.onclick = () => {
    for (const each of byId("other-pictures").children) each.ariaPressed = `${each === button}`;
    ({ src: picture.src, alt: picture.alt } = button.firstElementChild);
  };
}

const fit = () => stage.style.setProperty("--shape", picture.naturalWidth / picture.naturalHeight);
picture.onload = fit;
if (picture.naturalWidth) fit();
form.addEventListener("done", list);
list();
