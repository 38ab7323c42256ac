// Draw the points by writing pixels, which needs no graphics card and beats a call for each.

let image = null;

/** The first `most` of `rows` that lie in the view. */
export function inView({ x, y }, rows, view, most = Infinity) {
  const [left, top] = view.toPlane([0, 0]);
  const [right, bottom] = view.toPlane([view.width, view.height]);
  const found = new Int32Array(Math.min(most, rows.length));
  let count = 0;
  for (let at = 0; at < rows.length && count < most; at++) {
    const row = rows[at];
    if (x[row] >= left && x[row] < right && y[row] >= top && y[row] < bottom) found[count++] = row;
  }
  return found.subarray(0, count);
}

/** A disc `side` pixels wide, as its pixels' offsets in the image and how much of each it covers. */
function disc(side, width) {
  const [offsets, covers] = [[], []];
  for (let down = 0; down < side; down++) {
    for (let across = 0; across < side; across++) {
      const fromMiddle = Math.hypot(across + 0.5 - side / 2, down + 0.5 - side / 2);
      const cover = Math.min(1, side / 2 + 0.4 - fromMiddle);
      if (cover < 0.1) continue;
      offsets.push(down * width + across);
      covers.push(cover);
    }
  }
  return [Int32Array.from(offsets), Float32Array.from(covers)];
}

/** Each layer has `points`, the `rows` to draw, and their `pixels` or one `pixel`. The last is on top. */
export function drawDots(pen, layers, view) {
  const { width, height } = pen.canvas;
  if (image?.width !== width || image.height !== height) image = new ImageData(width, height);
  const canvas = new Int32Array(image.data.buffer).fill(0);
  const ratio = width / view.width;
  const scale = view.scale * ratio;
  const [left, top] = view.toPlane([0, 0]);
  for (const { points, rows: all, pixels, pixel } of layers) {
    const [{ x, y }, rows] = [points, inView(points, all, view)];
    // Few points are drawn large.
    const room = (0.55 * Math.min(view.width, view.height)) / Math.sqrt(rows.length + 1);
    const side = Math.round(ratio * Math.min(7, Math.max(2, room)));
    const [offsets, covers] = disc(side, width);
    for (let at = rows.length - 1; at >= 0; at--) {
      const row = rows[at];
      const across = Math.min(width - side, Math.max(0, ((x[row] - left) * scale - side / 2) | 0));
      const down = Math.min(height - side, Math.max(0, ((y[row] - top) * scale - side / 2) | 0));
      const [color, corner] = [pixel ?? pixels[row], down * width + across];
      for (let part = 0; part < offsets.length; part++) {
        const place = corner + offsets[part];
        const alpha = (color >>> 24) * covers[part];
        // A soft rim must not cut a hole in the dot below it.
        if (covers[part] > 0.5 || alpha > canvas[place] >>> 24)
          canvas[place] = (Math.max(alpha, canvas[place] >>> 24) << 24) | (color & 0xffffff);
      }
    }
  }
  pen.putImageData(image, 0, 0);
}
