// What the pointer does on the plot: point, click, drag, wheel and lasso.

const placeOf = (event) => [event.offsetX, event.offsetY];

/** `onPoint` and `onClick` get a row or null, and `onLasso` the corners, or null if it is dropped. */
export function bindGestures(scatter, { isLassoOn, onPoint, onClick, onLasso }) {
  const { canvas, view } = scatter;
  // While the pointer is down: where it was, whether it has moved, and for a lasso its outline.
  let drag = null;

  canvas.addEventListener(
    "wheel",
    (event) => {
      event.preventDefault();
      const perDoubling = event.deltaMode ? 10 : event.ctrlKey ? 80 : 300;
      view.zoomBy(2 ** (-event.deltaY / perDoubling), placeOf(event));
      scatter.moved();
    },
    { passive: false },
  );
  canvas.addEventListener("pointerdown", (event) => {
    if (event.button || !scatter.points || !event.isPrimary) return;
    canvas.setPointerCapture(event.pointerId);
    const outline = event.shiftKey || isLassoOn() ? [view.toPlane(placeOf(event))] : null;
    drag = { place: placeOf(event), moved: false, outline };
  });
  canvas.addEventListener("pointermove", (event) => {
    const place = placeOf(event);
    if (!scatter.points || !event.isPrimary) return;
    if (!drag) return onPoint(scatter.rowAt(place));
    const [right, down] = [drag.place[0] - place[0], drag.place[1] - place[1]];
    if (!drag.moved && Math.hypot(right, down) < 4) return;
    Object.assign(drag, { place, moved: true });
    onPoint(null);
    if (drag.outline) (scatter.outline = drag.outline).push(view.toPlane(place));
    else view.pan(right, down);
    scatter.moved();
  });
  canvas.addEventListener("pointerup", (event) => {
    if (!drag || !event.isPrimary) return;
    const { moved, outline } = drag;
    drag = null;
    if (!moved) onClick(scatter.rowAt(placeOf(event)));
    else if (outline) onLasso(outline);
  });
  canvas.addEventListener("pointercancel", () => {
    drag = null;
    onLasso(null);
  });
  canvas.addEventListener("pointerleave", () => onPoint(null));
}
