// What a mouse, a pen or a finger does on the tracks.
import { byId } from "../../core/dom.js";
import { clamp } from "./view.js";

// In pixels. A shorter drag is a click.
const SLIP = 4;

function shareAt(event) {
  const { left, width } = byId("lanes").getBoundingClientRect();
  return (event.clientX - left) / width;
}

/** `begin(event)` returns what to call while the pointer moves. */
function onDrag(target, begin) {
  target.addEventListener("pointerdown", (down) => {
    if (down.button || !down.isPrimary) return;
    const move = begin(down);
    const ended = new AbortController();
    const { signal } = ended;
    let isDragging = false;
    target.setPointerCapture(down.pointerId);
    const onMove = (event) => {
      isDragging ||= Math.abs(event.clientX - down.clientX) >= SLIP;
      if (isDragging) move(event);
    };
    target.addEventListener("pointermove", onMove, { signal });
    target.addEventListener("lostpointercapture", () => ended.abort(), { signal });
  });
}

export function bindGestures(cursor, view, onChange) {
  const timeAt = (event) => view.timeAt(clamp(shareAt(event), -0.01, 1.01));
  const frameAt = (event) => cursor.frames.at(timeAt(event));

  onDrag(byId("lanes"), (down) => {
    cursor.pause();
    const scrub = (event) => cursor.seek(timeAt(event));
    const edge = down.target.dataset.edge;
    if (down.target.id === "ruler" || !cursor.maySelect) {
      scrub(down);
      return scrub;
    }
    const chosen = cursor.chosen;
    let anchor = frameAt(down);
    if (edge) anchor = edge === "start" ? chosen.last : chosen.first;
    else if (down.shiftKey) cursor.select((anchor = cursor.anchor), frameAt(down));
    else cursor.clear(timeAt(down));
    return (event) => cursor.select(anchor, frameAt(event));
  });
  byId("lanes").addEventListener("dblclick", () => cursor.selectStretch());

  onDrag(byId("overview"), (down) => {
    const timeOf = (event) => shareAt(event) * view.duration;
    const isInside = view.start <= timeOf(down) && timeOf(down) <= view.end;
    const grip = isInside ? timeOf(down) - view.start : view.span / 2;
    const pan = (event) => {
      view.show(timeOf(event) - grip);
      onChange();
    };
    pan(down);
    return pan;
  });

  const onWheel = (event) => {
    event.preventDefault();
    const sideways = event.shiftKey ? event.deltaX + event.deltaY : event.deltaX;
    if (event.shiftKey || Math.abs(sideways) > Math.abs(event.deltaY))
      view.show(view.start + (sideways / byId("lanes").clientWidth) * view.span);
    else view.zoom(Math.exp(-event.deltaY * (event.ctrlKey ? 0.01 : 0.003)), timeAt(event));
    onChange();
  };
  byId("tracks").addEventListener("wheel", onWheel, { passive: false });
}
